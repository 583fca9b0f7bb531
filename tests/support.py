"""Made-up data, and ways to run the product on it."""

import json
import os
import signal
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import torch
from hydra import compose, initialize_config_dir
from hydra._internal.hydra import Hydra
from omegaconf import OmegaConf
from PIL import Image

from cil_lightning.cli.compose.arguments import inner_keys, override_keys
from cil_lightning.cli.compose.resolve import resolve
from cil_lightning.cli.train import main
from cil_lightning.config.files import CONF
from cil_lightning.data.batch import Inputs
from cil_lightning.engine.module import IncrementalModule
from cil_lightning.job.checks import complete
from cil_lightning.learner.build import build_learner, build_network
from cil_lightning.learner.naming import sentences_of_new_classes
from cil_lightning.ops.process_group import ProcessGroup
from cil_lightning.scenarios.building import build_scenario
from cil_lightning.store.model_files import read_model, with_learning
from cil_lightning.store.run_folder import RunFolder
from tests.nets.text_models import TEXTS, knowing_model
from tests.shortcuts import take_shortcuts

take_shortcuts()

ROOT = Path(__file__).parents[1]
METHODS = sorted(file.stem for file in (CONF / "method").glob("*.yaml"))
# The others are second names for these.
DISTINCT_METHODS = [name for name in METHODS if "defaults:" not in (CONF / "method" / f"{name}.yaml").read_text()]
# Another processor rounds otherwise.
CLOSE = {"rtol": 2e-3, "atol": 2e-3}
SMALL = {
    "dataset": "custom",
    "method": "fcs",
    "dataset.image_size": 8,
    "dataset.near_copies": "false",  # The search would take a twentieth of each run, to find none.
    "backbone": "lenet",
    "split.base": 3,
    "split.increment": 2,
    "split.order": "null",
    "train.epochs": 2,
    "train.batch_size": 12,
    "train.first.batch_size": "null",
    "memory.size": 18,
    "trainer.precision": "32-true",
    "trainer.enable_progress_bar": "false",
}
TRANSFORMER = {
    "backbone": "timm",
    "backbone.name": "test_vit",
    "backbone.pretrained": "false",
    "dataset.image_size": 32,
}
# Methods that cannot use LeNet, or whose own sizes would take minutes.
BACKBONES = dict.fromkeys(("aper", "coda_prompt", "dualprompt", "e2lora", "ease", "inflora", "l2p"), TRANSFORMER) | {
    "ranpac": TRANSFORMER | {"classifiers.random_ridge.width": 64},
    **dict.fromkeys(("slca", "cofima", "ssiat", "tuna", "mos"), TRANSFORMER),
}
# Settings whose papers' sizes would take minutes.
SMALLER = {
    "acil": {"classifiers.analytic.width": 256},
    "adagauss": {"method.plugins.adapter_drift": "{hidden:128,epochs:30,lr:0.1,draws:200}"},
    "apr": {
        "method.plugins.adversarial_drift": "{moves:2,attempts:2,matrix_epochs:1}",
        "method.plugins.pseudo_replay": "{batch_size:4,moves:1,length:4}",
        "backbone": "resnet8",
    },
    **{
        method: {"backbone": "resnet8"}
        for method in ("dpcr", "efc", "fecam", "fcs_gaussian", "drift_gaussian", "il2a", "ldc")
    },
}
# What a method cannot run without.
NEEDED = {"xdg": {"protocol.task_labels": "true"}}
BY_NAME = ("zero_shot", "rapf", "proof", "mg_clip")


def picture(label, index, size=8, noise=50):
    """A noisy copy of its class's own random pattern."""
    pattern = np.random.default_rng(label).integers(0, 256, (size, size, 3))
    return np.clip(pattern + np.random.default_rng([label, index]).normal(0, noise, pattern.shape), 0, 255).astype("u1")


def make_dataset(root, train, test, first=0):
    for split, counts, offset in (("train", train, 0), ("test", test, 1000)):
        for label, count in enumerate(counts, first):
            (folder := root / split / f"class{label}").mkdir(parents=True)
            for index in range(count):
                Image.fromarray(picture(label, offset + index)).save(folder / f"{index:03}.png")
    return root


def command(*arguments):
    """The training command, in this process."""
    with (
        mock.patch.object(sys, "argv", ["cil_lightning", *map(str, arguments)]),
        mock.patch.dict(os.environ),
        # Hydra composes everything once more just to read hydra.mode, which is a quarter of a small run.
        mock.patch.object(Hydra, "get_mode", return_value=None),
    ):
        main()


def refusal(action, *arguments):
    with pytest.raises(SystemExit) as stop:
        action(*arguments)
    assert isinstance(stop.value.code, str), "A refusal is a message, which gives a non-zero exit."
    return stop.value.code


def stopping_at(step):
    """SIGTERM comes at that step of the run."""
    take_step = IncrementalModule.take_step

    def stopping(module, *arguments):
        if module.steps_done + 1 == step:
            signal.raise_signal(signal.SIGTERM)
        return take_step(module, *arguments)

    return mock.patch.object(IncrementalModule, "take_step", stopping)


def stopped(run, *overrides, step=8):
    """A run that SIGTERM ended at that step, and that names no plugin of the tests."""
    with stopping_at(step), pytest.raises(SystemExit, match="143"):
        run(*overrides)
    return run.last


def results(folder):
    return json.loads((Path(folder) / "results.json").read_text())


def assert_same_run(one, other, **tolerance):
    assert results(one)["status"] == results(other)["status"] == "finished"
    ours, theirs = (results(folder)["classifiers"] for folder in (one, other))
    for name in ours if tolerance else ():  # It alone is no count, and follows the weights' rounding.
        assert ours[name].pop("calibration_error") == pytest.approx(theirs[name].pop("calibration_error"), abs=0.5)
    assert ours == theirs
    torch.testing.assert_close(stored_tensors(one), stored_tensors(other), **tolerance or {"rtol": 0, "atol": 0})


def stored_state(run):
    """The learner's, from model.pt and learning.pt."""
    folder = RunFolder(run)
    return with_learning(folder, read_model(folder.model_file))["learner"]


def stored_tensors(run):
    return dict(tensors_in(stored_state(run)))


def tensors_in(value, key=""):
    if isinstance(value, torch.Tensor):
        yield key, value
    elif isinstance(value, dict | list):
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from tensors_in(item, f"{key}/{name}")


def probe(name, **options):
    """The override that adds one of the plugins of tests/probes.py."""
    settings = "".join(f",{key}:'{value}'" for key, value in options.items())
    return f"+method.plugins.{name.lower()}={{_target_:tests.probes.{name}{settings}}}"


def inputs_of(images, weights=None):
    return Inputs(images.pixels(), images.labels, torch.ones(len(images)) if weights is None else weights, images.ids)


def losses(learner, images):
    return learner.losses(learner.task.plan, inputs_of(images))[1]


def settings_of(*overrides, inserted=None):
    with initialize_config_dir(str(CONF), version_base="1.3"):
        values = OmegaConf.to_container(compose("config", list(overrides)), resolve=True)
    return resolve(values | (inserted or {}), override_keys(list(overrides)), {}, inner_keys(list(overrides)))


class Runner:
    """Small runs on one data set."""

    def __init__(self, data, scratch):
        self.data, self.scratch, self.count = data, scratch, 0

    def arguments(self, *overrides):
        given = {str(override).partition("=")[0] for override in overrides}
        defaults = SMALL | {"dataset.root": self.data}
        for method in (str(override).removeprefix("method=") for override in overrides):
            defaults |= ({} if "backbone" in given else BACKBONES.get(method, {})) | SMALLER.get(method, {})
            defaults |= NEEDED.get(method, {})
            if method in BY_NAME and "backbone" not in given:
                defaults |= {"backbone": "hf", "backbone.name": knowing_model(picture), "text.classes": TEXTS}
        return [*(f"{key}={value}" for key, value in defaults.items() if key not in given), *map(str, overrides)]

    def __call__(self, *overrides):
        self.count += 1
        self.last = self.scratch / f"run{self.count}"
        command(*self.arguments(*overrides), f"output_dir={self.last}")
        return self.last

    def learner(self, *overrides, tasks=1):
        """A learner that has ended the earlier tasks untrained, and has begun and planned the last of `tasks`."""
        settings = settings_of(*self.arguments(*overrides))
        scenario = build_scenario(settings)
        settings = complete(settings, scenario, build_network(settings))
        learner = build_learner(settings, ProcessGroup())
        learner.name_classes(scenario.class_names, sentences_of_new_classes(settings, scenario))
        for index in range(tasks):
            if index:
                learner.end_task()
            learner.begin_task(scenario.task_sizes, scenario.revisits(index))
            learner.plan(scenario.train[: index + 1])
        return learner
