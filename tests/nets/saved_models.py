"""Tiny models as Hugging Face's transformers saves them."""

import json
from pathlib import Path

import pytest
import safetensors.torch

import cil_lightning
from cil_lightning.learner.build import build_network
from tests.plugins.tiny import numbers
from tests.support import settings_of

# What transformers saved of tiny models, and computed from them. Its version is in each config.
MODELS = json.loads(Path(__file__).with_name("hub_models.json").read_text())


def saved(kind, folder):
    Path(folder).mkdir()
    Path(folder, "config.json").write_text(json.dumps(MODELS[kind]["config"]))
    weights = {key: numbers(key, shape or [1]) for key, shape in MODELS[kind]["shapes"].items()}
    safetensors.torch.save_file(weights, Path(folder, "model.safetensors"))
    return weights


def backbone_of(*overrides):
    return build_network(settings_of("dataset=custom", *overrides), load_weights=True).backbones[0].eval()


def refusal_of(*overrides):
    with pytest.raises(cil_lightning.UserError) as error:
        backbone_of(*overrides)
    return str(error.value)
