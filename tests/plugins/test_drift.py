"""Statistics follow a drift that is known exactly: the second task's features are the first's in another order."""

import pytest
import torch
from torch import nn

import cil_lightning
from cil_lightning.plugins.drift.moves import Sampled
from tests.support import refusal, stored_state

ORDER = [2, 0, 3, 1]
STILL = (
    "method=finetune",
    "+backbone._target_=tests.plugins.tiny.convolutional",
    "+method.plugins.frozen_norm={}",
    *("train.lr=1e-12", "dataset.augment.pad=0", "dataset.augment.flip=false", "split.max_tasks=2"),
)
CLASSIFIERS = {
    "nearest_mean": "{unit_features:false}",
    **dict.fromkeys(("fecam", "gaussian", "mahalanobis", "class_ridge", "kernel_ridge"), "{}"),
}


class Reordered(nn.Module):
    def forward(self, features):
        return features[:, ORDER]


def reorder(plugin, task):
    if task.index:
        task.network.attach("reordered", Reordered())


def old_statistics(folder):
    """Of the three old classes, with the features in the last dimension."""
    state = stored_state(folder)
    kept, gaussian = state["classifiers"], state["classifiers"]["gaussian"]
    unwhiten = gaussian["whitener"].inverse()
    factors = gaussian["factors"][0, :3] @ unwhiten
    return {
        "prototypes": state["prototypes"]["means"][:3],
        **{name: kept[name]["means"][:3] for name in ("nearest_mean", "fecam")},
        "gaussian": gaussian["means"][0, :3] @ unwhiten + gaussian["centre"],
        "gaussian covariances": factors.mT @ factors,
        "mahalanobis": kept["mahalanobis"]["gaussians.means"][:3],
        "mahalanobis covariances": kept["mahalanobis"]["gaussians.covariances"][:3],
        "class_ridge": kept["class_ridge"]["weights"].T,
        "kernel_ridge": kept["kernel_ridge"]["centres"][kept["kernel_ridge"]["labels"] < 3],
    }


def test_every_classifier_with_statistics_of_classes_follows_a_correction(run, scripted):
    scored = (*STILL, *(f"+classifiers.{name}={options}" for name, options in CLASSIFIERS.items()))
    correction = "+method.plugins.least_squares_drift={}"
    still = old_statistics(run(*scored, correction))
    moved = old_statistics(run(*scored, correction, scripted(begin_task=reorder)))
    for name, wanted in still.items():
        wanted = wanted[..., ORDER][:, ORDER] if "covariances" in name else wanted[..., ORDER]
        bound = 2e-3 * float(wanted.abs().max())
        torch.testing.assert_close(moved[name], wanted, rtol=0, atol=bound, msg=name)
        assert (moved[name] - still[name]).abs().max() > 20 * bound


@pytest.mark.parametrize("method", ["sdc", "ldc", "adc", "adagauss"])
def test_the_gaussian_classifier_is_one_override_from_any_correction(run, method):
    folder = run(f"method={method}", "backbone=resnet8", "+classifiers.gaussian={}", "split.max_tasks=2")
    means = stored_state(folder)["classifiers"]["gaussian"]["means"]
    assert means.shape[1] == len(cil_lightning.load(folder).class_names) and means.isfinite().all()


def test_draws_through_a_linear_map_give_its_closed_form_even_from_a_singular_covariance():
    matrix, mean = torch.tensor([[2.0, 1], [0, 3]]), torch.tensor([1.0, -1])
    for covariance in (torch.tensor([[2.0, 1], [1, 1]]), torch.ones(2, 2)):
        found = Sampled(lambda rows: rows @ matrix, 200_000, mean.device).gaussian(0, mean, covariance)
        torch.testing.assert_close(found, (mean @ matrix, matrix.T @ covariance @ matrix), rtol=0.02, atol=0.02)


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        (["method=ldc", "+classifiers.random_ridge={}"], "because of its drift correction"),
        (["method=efc", "+method.plugins.learned_drift={}"], "because of its drift"),
        (["method=fcs", "+method.plugins.weighted_drift={}"], "because of its drift"),
        (["method=ssil", "+method.plugins.new_classes_only={}"], "because of its replayed rows"),
        (["method=memo", "+backbone._target_=tests.plugins.tiny.transformer"], "plain nn.Sequential"),
        (["method=ssre", "+backbone._target_=tests.plugins.tiny.transformer"], "convolutions larger"),
        (["method=apr", "train.first.batch_size=7", "trainer.devices=2"], "train.first.batch_size=7 cannot"),
    ],
)
def test_what_cannot_work_is_refused_before_it_trains(run, overrides, words):
    assert words in refusal(run, *overrides) and not run.last.exists()
