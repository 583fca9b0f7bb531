"""Whole runs of a few full-batch steps a stage end where the reference code's did, from the same weights and images."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

import cil_lightning
from cil_lightning.nets.head import Head
from tests.plugins import tiny
from tests.support import Runner, make_dataset, picture, stored_state

REFERENCE = json.loads(Path(__file__).with_name("reference_runs.json").read_text())
COMMON = ("adapt=false", "split.base=2", "train.batch_size=64", "dataset.augment.pad=0", "dataset.augment.flip=false")
CONVOLUTIONAL = "+backbone._target_=tests.plugins.tiny.convolutional"
START = "+method.plugins.start._target_=tests.plugins.tiny.Start"
FIRST = "+memory.selection._target_=tests.plugins.tiny.First", "memory.size=null"


@pytest.fixture
def ended(tmp_path):
    def train(method, *overrides, classes=6, batch_statistics=False):
        run = Runner(make_dataset(tmp_path / "data", [4] * classes, [1] * classes), tmp_path)
        network = cil_lightning.load(run(f"method={method}", *COMMON, *overrides), trust_code=True).network
        images = torch.from_numpy(np.stack([picture(label, 0) for label in range(6)])).permute(0, 3, 1, 2) / 255
        network.requires_grad_(True).train(batch_statistics)
        features = network.plain_features(images)
        assert_close(features, REFERENCE[method]["features"])
        assert_close(network.class_logits(features), REFERENCE[method]["logits"])
        return stored_state(run.last), network, images

    return train


def assert_close(ours, theirs):
    torch.testing.assert_close(ours, torch.tensor(theirs), rtol=1e-4, atol=1e-4)


@pytest.fixture
def zero_heads(monkeypatch):
    monkeypatch.setattr(Head, "_bound", lambda *_: 0)
    reset = torch.nn.Linear.reset_parameters
    monkeypatch.setattr(
        torch.nn.Linear, "reset_parameters", lambda one: reset(one) or [p.data.zero_() for p in one.parameters()]
    )


def test_podnet(ended):
    stages = ("train.epochs=3", "method.plugins.balanced_finetuning.paper_epochs=160")
    ended("podnet", CONVOLUTIONAL, START, *FIRST, "memory.per_class=4", *stages)


def test_foster(ended, zero_heads):
    stages = ("train.epochs=6", "train.lr=1", "method.plugins.boosting.compression_epochs=170")
    state, network, images = ended("foster", CONVOLUTIONAL, *FIRST, "memory.per_class=2", *stages)
    student = {key.removeprefix("student."): value for key, value in state["plugins"]["boosting"]["tensors"].items()}
    network.editable = True
    network.set_backbones(network.backbones[:1])
    network.load_state_dict(student)
    assert_close(network.class_logits(network.plain_features(images)), REFERENCE["foster"]["student_logits"])


def test_derpp(ended):
    # With one step a task, the second draws all that the first one stored.
    # Our very first step also passes an empty draw, which only the running statistics see.
    steps = ("train.epochs=1", "train.lr=0.5", "memory.size=16")
    state, _, _ = ended("derpp", CONVOLUTIONAL, START, *steps, classes=4, batch_statistics=True)
    assert_close(state["reservoir"]["values.logits"].sum(0), REFERENCE["derpp"]["stored_logits"])


def test_l2p(ended, zero_heads):
    backbone = ("backbone=lenet", "+backbone._target_=tests.plugins.tiny.transformer")
    state, _, _ = ended("l2p", *backbone, START, "train.epochs=3", "train.lr=0.02")
    assert_close(state["network"]["extensions.prompts.keys.weight"], REFERENCE["l2p"]["keys"])
    assert not torch.allclose(torch.tensor(REFERENCE["l2p"]["keys"]), tiny.numbers("keys.weight", (10, 8)), atol=0.01)
