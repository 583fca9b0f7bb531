"""Hugging Face's models give the features that transformers computes, and checkpoints load whole or are refused."""

import json
import shutil
from pathlib import Path

import pytest
import safetensors.torch
import torch
import torchvision

import cil_lightning
from cil_lightning import Transformer
from tests.nets.saved_models import MODELS, backbone_of, refusal_of, saved
from tests.plugins.tiny import numbers
from tests.support import refusal, results, settings_of


@pytest.mark.parametrize("kind", MODELS)
def test_features_are_those_of_transformers_at_any_size(kind):
    saved(kind, "model")
    for size, expected in MODELS[kind]["features"].items():
        backbone = backbone_of("backbone=hf", "backbone.name=model", f"dataset.image_size={size}")
        found = backbone(4 * numbers("images", (1, 3, int(size), int(size))))
        torch.testing.assert_close(found[0], torch.tensor(expected), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    ("kind", "processor", "expected"),
    [
        ("ViTModel", {"size": 16, "image_mean": [0.1, 0.2, 0.3]}, (16, 1, "stretch", (0.1, 0.2, 0.3))),
        (
            "Dinov2Model",
            {"size": {"shortest_edge": 16}, "crop_size": {"height": 8}},
            (8, 0.5, "crop", (0.485, 0.456, 0.406)),
        ),
        ("CLIPModel", {"size": 16, "crop_size": 16, "do_normalize": False}, (16, 1, "crop", (0, 0, 0))),
        ("ViTModel", {}, (12, 1, "stretch", (0.5, 0.5, 0.5))),
    ],
)
def test_a_model_brings_its_own_preprocessing(kind, processor, expected):
    saved(kind, "model")
    Path("model/preprocessor_config.json").write_text(json.dumps(processor), encoding="utf-8-sig")
    dataset = settings_of("dataset=custom", "backbone=hf", "backbone.name=model").dataset
    assert (dataset.image_size, dataset.crop_fraction, dataset.resize, dataset.mean) == expected


def test_a_run_opens_after_its_model_is_gone(run):
    saved("Dinov2Model", "model")
    folder = run("method=l2p", "backbone=hf", "backbone.name=model")
    before = list(cil_lightning.load(folder).predict(run.data / "test"))
    shutil.rmtree("model")
    assert list(cil_lightning.load(folder).predict(run.data / "test")) == before and results(folder)["pretrained"]


def test_additions_and_prefixes_are_the_arithmetic_written_out():
    saved("Dinov2Model", "model")
    backbone, images = backbone_of("backbone=hf", "backbone.name=model"), torch.randn(2, 3, 12, 12)
    sites = {"qkv": 48, "hidden": 64, "mlp": 16}
    added = {f"{site}_{index}": torch.nn.Linear(16, width) for site, width in sites.items() for index in (0, 1)}
    keys, values = torch.randn(2, 2, 3, 16)
    stream = Transformer(backbone).tokens(images)
    for index, block in enumerate(backbone.blocks):
        q, k, v = (block.attn.qkv(block.norm1(stream)) + added[f"qkv_{index}"](block.norm1(stream))).chunk(3, 2)
        k, v = torch.cat([keys, k], 1), torch.cat([values, v], 1)
        heads = [(q[..., own] @ k[..., own].mT / 8**0.5).softmax(2) @ v[..., own] for own in (slice(8), slice(8, 16))]
        stream = stream + block.ls1(block.attn.proj(torch.cat(heads, 2)))
        hidden = block.mlp.fc1(block.norm2(stream)) + added[f"hidden_{index}"](block.norm2(stream))
        stream = stream + block.ls2(block.mlp.fc2(block.mlp.act(hidden))) + added[f"mlp_{index}"](stream)
    plain = backbone(images)
    found = Transformer(backbone)(images, added, dict.fromkeys((0, 1), (keys, values)))
    torch.testing.assert_close(found, backbone.norm(stream)[:, 0])
    assert torch.equal(backbone(images), plain)


@pytest.mark.parametrize(
    "write",
    [
        lambda weights: torch.save(weights, "weights.pt"),
        lambda weights: torch.save({"epoch": 3, "model": {f"module.{k}": v for k, v in weights.items()}}, "weights.pt"),
        lambda weights: torch.save({"state_dict": weights | {"classifier.weight": torch.ones(2)}}, "weights.pt"),
        lambda weights: safetensors.torch.save_file(weights, "weights.safetensors"),
    ],
)
def test_any_backbone_starts_from_a_checkpoint(run, write):
    weights = {key: one.contiguous() for key, one in run.learner().network.backbones[0].state_dict().items()}
    write(weights)
    folder = run("method=simplecil", "seed=5", f"backbone.weights={next(Path().glob('weights.*'))}")
    next(Path().glob("weights.*")).unlink()
    torch.testing.assert_close(dict(cil_lightning.load(folder).network.backbones[0].state_dict()), weights)
    assert results(folder)["pretrained"]


def test_timms_hugging_faces_and_a_users_models_start_from_a_checkpoint():
    import timm

    torch.save((theirs := timm.create_model("test_vit")).state_dict(), "timm.pt")
    ours = backbone_of("backbone=timm", "backbone.name=test_vit", "backbone.weights=timm.pt", "dataset.image_size=32")
    assert torch.equal(ours.cls_token, theirs.cls_token)
    saved("ViTModel", "model")
    theirs = saved("ViTForImageClassification", "other")
    ours = backbone_of("backbone=hf", "backbone.name=other", "backbone.weights=other/model.safetensors")
    assert torch.equal(ours.cls_token, theirs["vit.embeddings.cls_token"])
    assert "of the backbone's" in refusal_of(
        "backbone=hf", "backbone.name=model", "backbone.weights=other/model.safetensors"
    )
    torch.save((theirs := torchvision.models.resnet18()).state_dict(), "own.pt")
    ours = backbone_of("+backbone._target_=torchvision.models.resnet18", "backbone.weights=own.pt")
    assert torch.equal(ours.conv1.weight, theirs.conv1.weight)


def test_a_model_of_another_family_is_refused(run):
    Path("bert").mkdir()
    Path("bert/config.json").write_text('{"model_type": "bert"}')
    assert "a 'bert' model" in refusal(run, "backbone=hf", "backbone.name=bert")
