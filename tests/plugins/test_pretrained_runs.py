"""Whole runs on a tiny transformer end where the reference code's did, from the same weights, images and draws.

Every reference was given tiny.py's transformer, with its width in place of 768, and its starts for the head and for new
modules; these images, without augmentation; and the settings below. An entry's `changes` say what else was changed.
Those that read class names were given tiny.py's CLIP instead, in OpenAI's code.
"""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

import cil_lightning
from cil_lightning.plugins.adapters.pruned_lora import PrunedLora
from cil_lightning.plugins.adapters.rank_budget import kept_ranks
from cil_lightning.plugins.prompts.dual_prompts import Prefixed
from tests.nets.text_models import TEXTS
from tests.plugins import tiny
from tests.support import Runner, make_dataset, picture, results

REFERENCE = json.loads(Path(__file__).with_name("pretrained_runs.json").read_text())
COMMON = (
    "adapt=false",
    "split.base=2",
    "train.batch_size=64",
    "dataset.augment.pad=0",
    "dataset.augment.flip=false",
    "backbone=lenet",
)
START = "+method.plugins.start._target_=tests.plugins.tiny.StartAnew"
ADAPTER = ("first_task_adapter.rank=3", "first_task_adapter.dropout=0")
SHARED = ("shared_adapter.rank=3", "shared_adapter.dropout=0")
ALIGNED = ("alignment.draws=256", "alignment.epochs=3")
# The rate, what our scores are multiplied by, and the plugins' settings.
RUNS = {
    "simplecil": (1, 20, ()),
    "aper": (20, 20, ADAPTER),
    "ranpac": (20, 10, ADAPTER),
    "ease": (20, 20, ("task_adapters.rank=3", "task_adapters.dropout=0")),
    "slca": (0.5, 1, ALIGNED),
    "dualprompt": (0.05, 1, ("dual_prompts.shared_blocks=1", "dual_prompts.task_blocks=1")),
    "coda_prompt": (0.05, 1, ("attended_prompts.size=6", "attended_prompts.blocks=2")),
    "inflora": (0.05, 1, ("free_subspace_lora.rank=2", "free_subspace_lora.share=0.85")),
    "e2lora": (1, 1, (*ALIGNED, "slow_learner.lr_factor=1")),
    "ssiat": (0.5, 20, (*SHARED, *ALIGNED)),
    "tuna": (0.5, 1, (*SHARED, "alignment.draws=320", "alignment.epochs=8")),
    "mos": (10, 1, (*SHARED, "alignment.draws=320", "alignment.epochs=3", "alignment.lr=0.05")),
    "cofima": (0.5, 1, (*ALIGNED, "fisher_merging.cap=0.01")),
}
# What our scores are multiplied by, and the settings.
BY_NAME = {
    "zero_shot": (1, ""),
    "rapf": (1, "train.lr=0.05 train.paper_epochs=4 train.drops=[2] method.plugins.name_replay.distance=0.07"),
    "proof": (1, "train.lr=0.01 method.plugins.projection_fusion.dropout=0 memory.per_class=4 memory.size=null"),
    "mg_clip": (
        20,
        "train.lr=0.01 method.plugins.shared_lora.rank=2 method.plugins.text_lora.rank=2 "
        "classifiers.names_and_images.lr=0.05",
    ),
}
IMAGES = torch.from_numpy(np.stack([picture(label, 1000) for label in range(6)])).permute(0, 3, 1, 2) / 255


@pytest.mark.parametrize("method", RUNS)
def test_a_run_ends_where_the_references_did(method, tmp_path, monkeypatch):
    rate, sharpness, options = RUNS[method]
    classes, backbone = (4, "narrow_transformer") if method == "e2lora" else (6, "transformer")
    overrides = [*COMMON, START, f"+backbone._target_=tests.plugins.tiny.{backbone}", f"train.lr={rate}"]
    overrides += [*(f"method.plugins.{option}" for option in options), "train.epochs=4", "train.drops=[]"]
    if method == "tuna":
        overrides.append("+method.plugins.orthogonal_adapters.weight=0.5")
    if method == "ranpac" or "alignment" in "".join(options):
        monkeypatch.setattr(torch, "randn", lambda *shape: 3 * tiny.numbers("noise", shape))
    if method == "ranpac":
        overrides.append("classifiers.random_ridge.width=6")
        monkeypatch.setattr(torch, "randperm", lambda count, **_: torch.arange(count))
    run = Runner(make_dataset(tmp_path / "data", [4] * classes, [1] * classes), tmp_path)
    predictor = cil_lightning.load(run(f"method={method}", *overrides), trust_code=True)
    features, scores = predictor.network.plain_features(IMAGES), predictor.scores(IMAGES) / sharpness
    for ours, name in ((features, "features"), (scores, "scores")):
        torch.testing.assert_close(ours, torch.tensor(REFERENCE[method][name]), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("method", BY_NAME)
def test_a_run_on_a_tiny_clip_ends_where_the_references_did(method, tmp_path, monkeypatch):
    sharpness, options = BY_NAME[method]
    tiny.clip("model")
    overrides = ["backbone=hf", "backbone.name=model", f"text.classes={TEXTS}", *COMMON[:3], "train.epochs=4"]
    overrides += ["+method.plugins.start._target_=tests.plugins.tiny.StartNames", *options.split()]
    overrides += ["text.templates=['a photo of a {}.','a small {}']"] * (method == "proof")
    if method == "rapf":
        monkeypatch.setattr(torch, "randn", lambda *shape, **_: 3 * tiny.numbers("noise", shape[1:]).expand(shape))
    run = Runner(make_dataset(tmp_path / "data", [4] * 6, [1] * 6), tmp_path)
    scores = cil_lightning.load(run(f"method={method}", *overrides), trust_code=True).scores(IMAGES) / sharpness
    scores = scores.log_softmax(1) if method == "zero_shot" else scores
    torch.testing.assert_close(scores, torch.tensor(REFERENCE[method]["scores"]), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(("options", "fresh"), [("{reset_norm:true}", True), ("{}", False)])
def test_slow_learner_keeps_the_last_norm_unless_asked(run, options, fresh):
    """Stored runs name no such option, and must go on as they began."""
    tiny_vit = ("backbone=lenet", "+backbone._target_=tests.plugins.tiny.transformer")
    folder = run("method=finetune", *tiny_vit, f"+method.plugins.slow_learner={options}", "train.lr=1e-12")
    expected = torch.nn.LayerNorm(8) if fresh else tiny.transformer().norm
    norm = cil_lightning.load(folder, trust_code=True).network.layer("norm")
    torch.testing.assert_close(norm.state_dict(), expected.state_dict())
    assert norm.eps == expected.eps


def test_finished_tasks_terms_count_as_parameters(run):
    tiny_vit = ("backbone=lenet", "+backbone._target_=tests.plugins.tiny.transformer")
    plain = results(run("method=simplecil", *tiny_vit))["parameters"]
    adapted = results(run("method=inflora", *tiny_vit, "method.plugins.free_subspace_lora.rank=2"))["parameters"]
    assert adapted - plain == 3 * 2 * (2 * 8 + 16 * 2)  # Tasks × blocks × (A and B).


def test_old_tasks_keep_the_largest_share_that_fits_the_budget():
    shares = [torch.tensor(one, dtype=torch.float64) for one in ([0.5, 0.8, 0.95, 1], [0.9, 0.99, 1])]
    assert [kept_ranks(shares, budget) for budget in (7, 6, 5, 4, 3, 2)] == [
        [4, 3],
        [4, 2],
        [3, 2],
        [3, 1],
        [2, 1],
        [1, 1],
    ]


def test_finishing_a_task_keeps_its_term_and_the_tasks_directions_orthogonal():
    torch.manual_seed(0)
    site, tokens = PrunedLora(5, 12), torch.randn(40, 5)
    for task in range(4):
        site.free_columns(task)
        assert len(site.owners) <= 12 * task // (task + 1)
        for parameter in (one for one in site.parameters() if one.requires_grad):
            parameter.data.normal_()
        before = site(tokens)
        site.finish(task, tokens.T.cov().double())
        torch.testing.assert_close(site(tokens), before, atol=1e-4, rtol=1e-4)
        torch.testing.assert_close(site.axes.T @ site.axes, torch.eye(12))


def test_dualprompt_gives_each_test_image_the_prefix_of_its_own_nearest_key():
    torch.manual_seed(0)
    vit, images = tiny.transformer(), torch.randn(3, 3, 8, 8)
    prompts, trained = Prefixed(torch.nn.Parameter(torch.randn(1, 2, 5, 8)), torch.randn(1, 2, 5, 8)), []
    for task in range(3):
        if task:
            prompts.add_task(torch.randn(1, 2, 5, 8))
        prompts.keys.of_tasks[task].data = vit(images)[task].detach()
        trained.append(prompts(vit, images)[task])
    torch.testing.assert_close(prompts.eval()(vit, images), torch.stack(trained))
