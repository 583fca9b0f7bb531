"""Models by their names on the Hub, read offline from a cache that the tests lay out."""

import json
from pathlib import Path
from unittest import mock

import huggingface_hub
import pytest
import safetensors.torch
import timm
import torch
from huggingface_hub import errors

from cil_lightning.store.checkpoint_io import load_checkpoint, save_checkpoint
from tests.nets.saved_models import backbone_of, refusal_of, saved
from tests.support import refusal, results, settings_of

OLD, NEW = "a" * 40, "b" * 40
HF = ("backbone=hf", "backbone.name=lab/tiny")
TIMM = ("backbone=timm", "backbone.name=test_vit", "dataset.image_size=32")


@pytest.fixture(autouse=True)
def _private_hub_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))


def cached(name, commit, ref, absent=()):
    """The folder for that commit's files."""
    root = Path("hub", f"models--{name.replace('/', '--')}")
    for folder in ("refs", "snapshots", f".no_exist/{commit}"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    (root / "refs" / ref).write_text(commit)
    for file in absent:
        (root / ".no_exist" / commit / file).touch()
    return root / "snapshots" / commit


def cache_tiny(commit, ref, token):
    """It has neither of the optional files."""
    folder = cached("lab/tiny", commit, ref, absent=("model.safetensors", "preprocessor_config.json"))
    weights = saved("Dinov2Model", folder)
    weights["embeddings.cls_token"].fill_(token)
    torch.save(weights, folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()


def cache_timms(commit, ref, token):
    (folder := cached("timm/test_vit.r160_in1k", commit, ref)).mkdir()
    weights = timm.create_model("test_vit").state_dict()
    weights["cls_token"].fill_(token)
    safetensors.torch.save_file(weights, folder / "model.safetensors")
    (folder / "config.json").write_text("{}")
    return folder


@pytest.mark.parametrize(("cache", "model"), [(cache_tiny, HF), (cache_timms, TIMM)])
def test_a_revision_chooses_the_weights_and_its_commit_is_stored(cache, model):
    cache(OLD, "v1", 1)
    cache(NEW, "main", 2)
    for revision, commit, token in (("null", NEW, 2), ("v1", OLD, 1), (OLD, OLD, 1)):
        overrides = (*model, f"backbone.revision={revision}")
        assert settings_of(*overrides).backbone.revision == commit
        assert backbone_of(*overrides).cls_token.unique().tolist() == [token]


def test_weights_that_timm_itself_cached_load_offline():
    (cache_timms(NEW, "main", 2) / "config.json").unlink()
    assert backbone_of(*TIMM).cls_token.unique().tolist() == [2]


def test_a_first_task_is_of_one_commit_unless_its_run_recorded_none(run):
    short = (*HF, "method=finetune", "split.max_tasks=1", "train.epochs=1")
    cache_tiny(OLD, "main", 1)
    first = run(*short)
    cache_tiny(NEW, "main", 2)
    assert f"backbone.revision ({OLD} there" in refusal(run, *short, f"first_task={first}")
    stored = load_checkpoint(first / "first_task.pt")
    del stored["signature"]["backbone.revision"]
    save_checkpoint(first / "first_task.pt", stored)
    assert results(run(*short, f"first_task={first}"))["status"] == "finished"


def test_a_revision_is_refused_where_nothing_comes_from_the_hub():
    saved("ViTModel", "model")
    for backbone in (["backbone=lenet"], ["backbone=hf", "backbone.name=model"], [*TIMM, "backbone.pretrained=false"]):
        assert "backbone.revision is for" in refusal_of(*backbone, "backbone.revision=v1")


def test_a_file_that_the_cache_knows_nothing_of_is_not_taken_for_absent():
    saved("ViTModel", cached("lab/tiny", NEW, "main"))
    assert "did not give its preprocessor_config.json" in refusal_of(*HF)


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (errors.GatedRepoError, "is gated. Ask for access on its page on the Hub, and run `hf auth login`"),
        (errors.RepositoryNotFoundError, "If it is private, run `hf auth login`"),
        (errors.RevisionNotFoundError, "backbone.revision=v9 is no commit"),
    ],
)
def test_the_hubs_refusal_names_its_cure(error, words):
    refused = error("401 Client Error.", response=mock.Mock(headers={}))
    with mock.patch.object(huggingface_hub, "hf_hub_download", side_effect=refused):
        assert words in refusal_of(*HF, "backbone.revision=v9")


@pytest.mark.parametrize(("processor", "factor"), [({"do_rescale": False}, 1), ({"rescale_factor": 0.02}, 0.02)])
def test_a_models_own_range_of_pixels_is_kept(processor, factor):
    saved("ViTModel", "model")
    Path("model/preprocessor_config.json").write_text(json.dumps(processor))
    dataset = settings_of("dataset=custom", "backbone=hf", "backbone.name=model").dataset
    for pixel in (0, 200):
        assert (pixel / 255 - dataset.mean[0]) / dataset.std[0] == pytest.approx((pixel * factor - 0.5) / 0.5)


def test_a_model_of_oblong_images_needs_a_size():
    saved("ViTModel", "model")
    Path("model/preprocessor_config.json").write_text('{"size": {"height": 16, "width": 8}}')
    assert "Set dataset.image_size" in refusal_of("backbone=hf", "backbone.name=model")
    assert settings_of("backbone=hf", "backbone.name=model", "dataset.image_size=8").dataset.image_size == 8
