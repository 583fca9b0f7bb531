"""The rule that fits a method's defaults to its run, and that every method learns under it."""

from unittest import mock

import pytest
import torch

from cil_lightning.engine.step.stepper import Stepper
from cil_lightning.job.adapting import adapted
from cil_lightning.learner.build import build_network
from cil_lightning.store.checkpoint_io import load_checkpoint
from cil_lightning.store.run_folder import RunFolder
from tests.support import (
    BACKBONES,
    DISTINCT_METHODS,
    command,
    make_dataset,
    refusal,
    results,
    settings_of,
    stored_state,
)

pytestmark = pytest.mark.slow

CLIP, TEMPERATURE = "trainer.gradient_clip_val", "head.temperature"
VIT = "backbone=timm backbone.name=test_vit dataset.image_size=32"


@pytest.mark.parametrize(
    ("overrides", "images", "expected"),
    [
        # 200 epochs of 40 steps on a ResNet, as in the papers.
        ("method=wa dataset=cifar100 backbone=resnet8", 5000, {}),
        ("method=fcs dataset=cifar100 backbone=resnet8", 5000, {}),
        ("method=wa dataset=cifar100 backbone=resnet8 train.epochs=10", 5000, {CLIP: 1}),
        ("method=wa dataset=cifar100 backbone=lenet", 5000, {CLIP: 1}),
        ("method=wa", 600, {"train.batch_size": 32, CLIP: 1}),
        ("method=wa", 1000, {"train.batch_size": 64, CLIP: 1}),
        ("method=wa train.batch_size=128 train.lr=0.01 train.first.lr=0.02", 600, {CLIP: 5}),
        ("method=wa train.batch_size=128 trainer.gradient_clip_val=null", 600, {}),
        ("method=derpp", 600, {CLIP: 33}),  # It has no momentum.
        ("method=ewc", 5000, {CLIP: 2}),
        ("method=lucir", 5000, {CLIP: 1, TEMPERATURE: 0.25}),
        ("method=er_ace", 5000, {CLIP: 10}),  # Its cosines are scaled by 10 already.
        ("method=fcs", 2000, {TEMPERATURE: 1, "train.head_rate": 5.2}),  # 2 / (12 · 32 steps · 0.001)
        ("method=fcs train.lr=0.002 head.temperature=0.1", 2000, {}),
        (f"method=post_scaling {VIT} train.epochs=70", 5000, {"train.backbone_rate": 0.01}),
        ("method=post_scaling backbone=timm train.epochs=70", 5000, {"train.backbone_rate": 0.1}),
        (f"method=slca {VIT}", 5000, {CLIP: 10, "train.backbone_rate": 0.001}),
        ("method=fcs train.first.lr=0.001", 2000, {TEMPERATURE: 1, "train.head_rate": 5.2}),
        ("method=fcs trainer.accumulate_grad_batches=4", 2000, {TEMPERATURE: 1, "train.head_rate": 10}),
        ("method=frozen", 600, {}),
        ("method=fecam train.epochs=0", 600, {}),
        ("method=wa adapt=false", 600, {}),
        ("method=wa experiment=survey_cifar100 train.epochs=1", 600, {}),
        ("method=wa experiment=survey_cifar100 train.epochs=10 adapt=true", 5000, {CLIP: 1}),
    ],
)
def test_what_changes(overrides, images, expected):
    settings = settings_of(*overrides.split())
    scenario = mock.Mock(train=[range(images)] * 2)
    changed, changes = adapted(settings, scenario, build_network(settings))
    assert changes == expected
    assert (changed == settings) == (not expected)


def test_a_run_says_and_stores_what_changed_and_a_preset_calls_it_a_departure(run, capsys):
    folder = run("method=wa")
    assert "trainer.gradient_clip_val=1. (adapt=false" in capsys.readouterr().err
    assert RunFolder(folder).read_settings().trainer.gradient_clip_val == 1
    assert settings_of("experiment=survey_cifar100", "adapt=true").origin.departures == ["adapt"]
    assert "none of auto" in refusal(run, "adapt=maybe")


def test_an_extension_keeps_the_values_unless_it_is_given_a_rate(run, tmp_path):
    parent, data = run("method=finetune", "split.max_tasks=1"), make_dataset(tmp_path / "new", [4], [1], first=6)

    def head_rate(*overrides):
        command(f"extend={parent}", f"dataset.root={data}", *overrides, f"output_dir={len(overrides)}")
        return RunFolder(str(len(overrides))).read_settings().train.head_rate

    assert (head_rate(), head_rate("train.lr=0.01")) == (10, 1)
    assert "acts only as a run starts" in refusal(head_rate, "adapt=false", "seed=1")


def test_the_users_multipliers_outlast_a_new_rate_in_any_later_extension(run, tmp_path):
    parent = run("method=finetune", "split.max_tasks=1", "train.head_rate=3", "train.backbone_rate=0.5")
    for first, overrides in ((6, []), (7, ["train.lr=0.01"])):
        data = make_dataset(tmp_path / f"new{first}", [4], [1], first=first)
        command(f"extend={parent}", f"dataset.root={data}", *overrides, f"output_dir={first}")
        parent = str(first)
    train = RunFolder(parent).read_settings().train
    assert (train.lr, train.head_rate, train.backbone_rate) == (0.01, 3, 0.5)


def test_the_rates_of_the_head_and_the_backbone(run):
    def rates(*overrides, tasks):
        learner = run.learner(*overrides, "train.head_rate=3", "train.backbone_rate=0.1", tasks=tasks)
        groups = Stepper(learner, learner.task.plan).optimiser.torch.param_groups
        rate_of = {one: float(group["lr"]) for group in groups for one in group["params"]}
        return pytest.approx([rate_of[learner.network.backbones[0][0].weight], rate_of[learner.network.head.weight]])

    assert (rates("method=finetune", tasks=1), rates("method=finetune", tasks=2)) == ([1e-4, 1e-3], [1e-4, 3e-3])
    slower = "+method.plugins.slow_learner.lr_factor"
    assert rates("method=finetune", f"{slower}=0.01", tasks=1) == [1e-5, 1e-3]
    assert rates("method=finetune", f"{slower}=0.5", tasks=1) == [1e-4, 1e-3]


def test_ewcs_penalty_holds_the_weights_that_matter_on_a_task_fitted_perfectly(tmp_path):
    def moved(weight):
        folder = tmp_path / str(weight)
        command(
            "method=ewc", "split.max_tasks=2", f"method.plugins.fisher_penalty.weight={weight}", f"output_dir={folder}"
        )
        assert results(folder)["classifiers"]["head"]["accuracy"][0] > 97
        first, last = load_checkpoint(folder / "first_task.pt"), stored_state(folder)
        return torch.dist(*(one["network"]["backbones.0.0.weight"] for one in (first, last)))

    assert moved(2500) < 0.8 * moved(0)


@pytest.mark.parametrize(
    "method", [one for one in DISTINCT_METHODS if one in BACKBONES or one in ("frozen", "simplecil")]
)
@pytest.mark.thorough
def test_a_method_for_pretrained_backbones_gets_one(method):
    def backbone(*overrides):
        with mock.patch("cil_lightning.cli.compose.resolve.fit_backbone"):
            chosen = settings_of(f"method={method}", *overrides).backbone
        return chosen.name if chosen.pretrained else chosen.kind

    own = "google/vit-base-patch16-224-in21k" if method == "l2p" else "facebook/dinov2-small"
    assert [backbone(one) for one in ("dataset=custom", "dataset=cifar100", "backbone=hf")] == [own] * 3
    assert [backbone(), backbone("dataset=custom", "backbone=resnet18")] == ["lenet", "resnet18"]
    assert backbone("backbone=hf", "backbone.name=another") == "another"
