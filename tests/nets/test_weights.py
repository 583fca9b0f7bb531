"""A backbone gets every weight from a checkpoint, as trainers write them, or the file is refused."""

import argparse
import collections
import functools
import json
import os
import pickle
from pathlib import Path

import lightning
import numpy as np
import pytest
import safetensors.torch
import timm
import torch
from lightning.fabric.utilities.data import AttributeDict
from omegaconf import OmegaConf

from cil_lightning import UserError
from cil_lightning.learner.build import build_network
from cil_lightning.nets.backbones import small
from tests.support import refusal, settings_of

KINDS = {
    "lenet": (lambda: small.lenet(8, True, False), ("backbone=lenet", "dataset.image_size=8")),
    "timm": (
        lambda: timm.create_model("test_convnext", num_classes=7),
        ("backbone=timm", "backbone.name=test_convnext", "dataset.image_size=32"),
    ),
}


def trained(make):
    """No weight is as a new network has it."""
    network = make()
    for one in network.state_dict().values():
        one.copy_(torch.rand(one.shape) + 2)
    return network


def backbone_of(*overrides):
    return build_network(settings_of("dataset=custom", *overrides), load_weights=True).backbones[0]


def assert_loaded(backbone, source):
    own = {name: one for name, one in backbone.state_dict().items() if one.is_floating_point()}
    torch.testing.assert_close(own, {name: source.state_dict()[name] for name in own}, rtol=0, atol=0)


def under(prefix, network):
    return {prefix + name: one for name, one in network.state_dict().items()}


def hydra_config():
    OmegaConf.register_new_resolver("cached", str, use_cache=True, replace=True)
    config = OmegaConf.create({"model": {"depths": [1, 2], "folder": Path("a")}, "stamp": "${cached:1}"})
    assert config.stamp == "1"
    return config


def by_lightning(network, file):
    class Module(lightning.LightningModule):
        def __init__(self, config):
            super().__init__()
            self.save_hyperparameters(config)
            self.encoder, self.probe = torch.compile(network), torch.nn.Linear(2, 2)

    trainer = lightning.Trainer(logger=False, accelerator="cpu")
    trainer.strategy.connect(Module(hydra_config()))
    trainer.save_checkpoint(file)


def with_what_scripts_keep(network, file, **options):
    beside = {
        "args": argparse.Namespace(lr=0.1, data=Path("data")),
        "best": np.float64(0.9),
        "losses": collections.deque([np.ones(2)]),
        "config": hydra_config(),
        "settings": AttributeDict(depth=1),
        "schedule": functools.partial(max, 1),
        "optimizer": torch.optim.Adam(network.parameters()).state_dict(),
    }
    torch.save({"net": {"weights": under("module.backbone.", network)}, **beside}, file, **options)


WRITERS = {
    "lightning": by_lightning,
    "script": with_what_scripts_keep,
    "before torch 1.6": functools.partial(with_what_scripts_keep, _use_new_zipfile_serialization=False),
    "whole module": torch.save,
    "tuple": lambda network, file: torch.save((network.state_dict(), 9), file),
    "twice": lambda network, file: torch.save(under("a.", network) | under("b.", network), file),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("writer", WRITERS)
def test_a_checkpoint_in_any_container_gives_every_weight(kind, writer):
    make, keys = KINDS[kind]
    WRITERS[writer](source := trained(make), "last.ckpt")
    assert_loaded(backbone_of(*keys, "backbone.weights=last.ckpt"), source)


@pytest.mark.parametrize("kind", KINDS)
def test_a_checkpoint_that_does_not_fit_is_refused_with_the_names(kind):
    make, keys = KINDS[kind]
    weights = under("model.", trained(make))
    first = next(iter(weights))
    name = first.removeprefix("model.")
    files = {
        f"lacks 1 of the backbone's .* weights: {name}": dict(list(weights.items())[1:]),
        f"weights: {name}.*It has unrelated": {"unrelated": torch.ones(1)},
        f"has {name} as": weights | {first: torch.ones(5, 5)},
        f"larger network: the backbone has no {name}2": weights | {f"{first}2": torch.ones(1)},
        f"no finite values for {name}": weights | {first: weights[first] * torch.nan},
        "holds no weights": [1],
    }
    for message, content in files.items():
        torch.save(content, "weights.pt")
        with pytest.raises(UserError, match=message):
            backbone_of(*keys, "backbone.weights=weights.pt")


def test_the_user_chooses_among_several_networks():
    make, keys = KINDS["lenet"]
    networks = {prefix: trained(make) for prefix in ("", "model.", "model.ema.", "teacher.backbone.")}
    torch.save({k: v for prefix, one in networks.items() for k, v in under(prefix, one).items()}, "all.pt")
    keys = (*keys, "backbone.weights=all.pt")
    with pytest.raises(UserError, match=r"several such backbones, under \., model, model.ema, teacher.backbone"):
        backbone_of(*keys)
    for chosen, prefix in {".": "", "model": "model.", "ema": "model.ema.", "teacher": "teacher.backbone."}.items():
        assert_loaded(backbone_of(*keys, f"backbone.weights_prefix={chosen}"), networks[prefix])
    with pytest.raises(UserError, match="No name in"):
        backbone_of(*keys, "backbone.weights_prefix=student")


class Writes:
    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


@pytest.mark.parametrize("zipped", [True, False])
def test_no_code_in_the_file_is_run(zipped):
    make, keys = KINDS["lenet"]
    source, options = trained(make), {"_use_new_zipfile_serialization": zipped}
    torch.save({"model": source.state_dict(), "note": Writes(os.makedirs, "ran")}, "ran.pt", **options)
    torch.load("ran.pt", weights_only=False)
    Path("ran").rmdir()
    with pytest.raises(UserError, match="without running its code"):
        backbone_of(*keys, "backbone.weights=ran.pt")
    torch.save({"model": source.state_dict(), "note": Writes(exec, "open('ran', 'w')")}, "ran.pt", **options)
    assert_loaded(backbone_of(*keys, "backbone.weights=ran.pt"), source)
    assert not Path("ran").exists()


def test_a_torchscript_program_is_refused():
    torch.jit.save(torch.jit.trace(KINDS["lenet"][0]().eval(), torch.ones(1, 3, 8, 8)), "program.pt")
    with pytest.raises(UserError, match="without running its code"):
        backbone_of(*KINDS["lenet"][1], "backbone.weights=program.pt")


@pytest.mark.parametrize("content", [b"", b"version https://git-lfs.github.com/spec/v1", pickle.dumps({"a": 1})])
def test_a_file_that_is_no_checkpoint_is_refused(content):
    Path("weights.pt").write_bytes(content)
    with pytest.raises(UserError, match=rf"\({len(content)} bytes\) is not a whole"):
        backbone_of("backbone=lenet", "backbone.weights=weights.pt")


def test_a_dry_run_checks_the_file_which_may_have_lightnings_name(run):
    torch.save({"unrelated": torch.ones(1)}, name := "epoch=9-step=100.ckpt")
    keys = ("backbone=timm", "backbone.name=test_resnet", "dataset.image_size=32", "dry_run=true")
    assert f"{name} lacks" in refusal(run, *keys, f"backbone.weights={name}")
    assert "is not a file" in refusal(run, "backbone.weights=nowhere.pt")


def test_a_transformers_positions_are_resampled_as_timm_does():
    torch.save(trained(lambda: timm.create_model("test_vit")).state_dict(), "bare.pt")
    torch.save({"state_dict": {f"model.{key}": one for key, one in torch.load("bare.pt").items()}}, "wrapped.pt")
    theirs = timm.create_model("test_vit", True, pretrained_cfg_overlay={"file": "bare.pt"}, img_size=32)
    keys = ("backbone=timm", "backbone.name=test_vit", "dataset.image_size=32")
    assert_loaded(backbone_of(*keys, "backbone.weights=wrapped.pt"), theirs)


def download(folder, **config):
    source = trained(lambda: timm.create_model("test_resnet"))
    Path(folder).mkdir()
    safetensors.torch.save_file(source.state_dict(), Path(folder, "model.safetensors"))
    own = {"tag": "mine", "input_size": [3, 48, 48], "mean": [0.1, 0.2, 0.3], "crop_pct": 0.75}
    Path(folder, "config.json").write_text(json.dumps({"architecture": "test_resnet", "pretrained_cfg": own, **config}))
    return source


@pytest.mark.parametrize("kind", [[], ["backbone=timm"], ["backbone=hf"]])
@pytest.mark.parametrize("key", ["name", "weights"])
def test_a_downloaded_timm_models_folder_brings_its_weights_and_preprocessing(kind, key):
    source, keys = download("downloaded"), (*kind, f"backbone.{key}=downloaded")
    assert_loaded(backbone_of(*keys), source)
    dataset = settings_of("dataset=custom", *keys).dataset
    assert (dataset.image_size, dataset.mean, dataset.crop_fraction) == (48, (0.1, 0.2, 0.3), 0.75)


@pytest.mark.parametrize("name", ["test_resnet", "test_vit"])
def test_a_folder_that_timm_saved(name):
    timm.models._hub.save_for_hf(source := trained(lambda: timm.create_model(name, num_classes=3)), "saved")
    assert_loaded(backbone_of("backbone.weights=saved"), source)


def test_a_saved_model_that_is_not_the_registrys_is_refused():
    download("downloaded", model_args={"act_layer": "gelu", "drop_rate": 0.1, "global_pool": "max"})
    with pytest.raises(UserError, match=r"its own act_layer, global_pool\."):
        backbone_of("backbone=timm", "backbone.name=downloaded")
