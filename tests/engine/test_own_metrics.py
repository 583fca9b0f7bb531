"""A user's metrics and logged numbers, on one rank and on two, and as a search's objective."""

import json

import pytest
import torch
from sklearn.metrics import f1_score, log_loss
from torchmetrics import MeanMetric

import cil_lightning
from cil_lightning.cli.sweeps.objective import objective_in
from cil_lightning.scenarios.building import build_scenario
from tests.processes import on_two_ranks
from tests.support import command, refusal, results, settings_of

METRICS = ("+metrics.f1={_target_:torchmetrics.F1Score,average:macro}", f"+metrics.loss._target_={__name__}.LogLoss")


class LogLoss(MeanMetric):
    higher_is_better = False

    def update(self, probabilities, labels):
        super().update(-probabilities.gather(1, labels[:, None]).log())


def assert_equal_to_scikit_learns(run, folder):
    test = sum((tasks := build_scenario(settings_of(*run.arguments())).test)[1:], tasks[0])
    probabilities = cil_lightning.load(folder)(test.pixels().permute(0, 3, 1, 2) / 255)
    found = results(folder)["classifiers"]["head"]["metrics"]
    assert len(found["f1"]) == 3
    assert found["f1"][-1] == pytest.approx(f1_score(test.labels, probabilities.argmax(1), average="macro"))
    assert found["loss"][-1] == pytest.approx(log_loss(test.labels, probabilities), rel=1e-4)


def test_they_reach_the_results_the_log_and_the_objective(run, scripted):
    logging = scripted(end_task=lambda _, task: task.log("twice", 2 * task.index) if task.index else None)
    assert_equal_to_scikit_learns(run, folder := run("method=replay", *METRICS, logging))
    scored = results(folder)
    assert scored["logged"] == {"twice": [None, 2, 4]} and objective_in(scored, "logged.twice") == 4
    assert objective_in(scored, "metrics.f1") == scored["classifiers"]["head"]["metrics"]["f1"][-1]
    assert "test/nearest_mean/metrics/f1" in (folder / "logs/version_0/metrics.csv").read_text()


@pytest.mark.slow
def test_two_ranks_count_as_one_does_in_every_scenario(run, tmp_path):
    """Without batch norm, dropout or augmentation, two ranks learn what one learns."""
    alike = ["backbone=mlp", "dataset.augment.pad=0", "dataset.augment.flip=false", "method=finetune", *METRICS]
    once = ["train.epochs=1", "train.batch_size=4"]
    jobs = [
        [],
        ["scenario=task"],
        ["scenario=domain", "split.kind=shared"],
        ["scenario=[blurry,task_free]", "split.tasks=3", *once],
    ]
    commands = [run.arguments(*alike, *job, f"output_dir={tmp_path}/two/{number}") for number, job in enumerate(jobs)]
    on_two_ranks("tests.commands", json.dumps(commands))
    assert_equal_to_scikit_learns(run, tmp_path / "two/0")
    for number, job in enumerate(jobs):
        one, two = results(run(*alike, *job)), results(tmp_path / "two" / str(number))
        assert [one[key] for key in ("test_counts", "anytime")] == [two[key] for key in ("test_counts", "anytime")]
        ours, theirs = (scored["classifiers"]["head"] for scored in (one, two))
        assert all(ours[key] == theirs[key] for key in ("confusion_matrix", "accuracy_matrix", "future_accuracy"))
        torch.testing.assert_close(ours["metrics"], theirs["metrics"], rtol=1e-3, atol=1e-4)
        assert two["training_flops"] == pytest.approx(one["training_flops"], rel=0.1)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("+metrics.m._target_=torchmetrics.ConfusionMatrix", "must give one number"),
        ("+metrics.m._target_=torch.nn.CrossEntropyLoss", "not a torchmetrics Metric"),
        ("+metrics.m._target_=torchmetrics.MeanSquaredError", "fails on the probabilities"),
        ("sweep.objective=metrics.f1", "no figure of the run"),
    ],
)
def test_a_metric_that_cannot_work_is_refused_at_start_up(run, override, message):
    assert message in refusal(run, "method=replay", "backbone=mlp", override) and not run.last.exists()


@pytest.mark.slow
@pytest.mark.parametrize("objective", ["metrics.loss", "forgetting"])
def test_a_search_does_not_look_for_the_worst(run, objective):
    search = ["-m", "hydra/sweeper=search", "split.validation=0.2", "train.lr=interval(0.1,0.2)"]
    message = refusal(command, *search, *run.arguments(*METRICS, f"sweep.objective={objective}"))
    assert "direction=minimize" in message
