"""The capture logic, on a stand-in for CUDA graphs that replays recorded operations and runs no Python of the step."""

import pytest

from benchmarks.recorded_graphs import RecordedGraphs
from tests.contract import captured
from tests.support import assert_same_run, probe
from tests.tiers import first_in_ci

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "overrides",
    first_in_ci(
        1,
        [
            ["method=fcs", "trainer.gradient_clip_val=1", "train.epochs=3"],
            ["method=eeil", probe("Average"), "dataset.augment.auto_augment=true", "dataset.augment.resized_crop=true"],
            ["method=der", "train.lr=0.01", "trainer.gradient_clip_val=0.1", "trainer.gradient_clip_algorithm=value"],
            ["method=reweighting", "backbone=resnet32", "train.epochs=1"],
        ],
    ),
)
def test_replayed_training_equals_eager_training(run, overrides):
    eager = run(*overrides)
    replayed, replays = captured(run, *overrides)
    assert_same_run(replayed, eager)
    logs = [(folder / "logs/version_0/metrics.csv").read_text() for folder in (eager, replayed)]
    assert logs[0] == logs[1]
    assert replays == int(logs[0].splitlines()[-1].partition(",")[0])


@pytest.mark.parametrize(
    ("kind", "reason"),
    [("item", ".item()"), ("mask", "shape depends"), ("python_random", "differs from one call"), ("count", "assigns")],
)
def test_a_step_that_cannot_be_captured_runs_eagerly_and_says_why(run, capsys, kind, reason):
    overrides = ("method=replay", probe("Uncapturable", kind=kind))
    folder, replays = captured(run, *overrides)
    (line,) = (line for line in capsys.readouterr().err.splitlines() if "eagerly" in line)
    assert reason in line and replays == 0
    assert_same_run(folder, run(*overrides))


def test_a_capture_that_fails_leaves_no_trace(run, monkeypatch):
    def fail(self, step):
        step()
        raise RuntimeError("operation not permitted when stream is capturing")

    monkeypatch.setattr(RecordedGraphs, "record", fail)
    assert_same_run(captured(run, "method=lwf")[0], run("method=lwf"))
