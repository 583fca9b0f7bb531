"""The capture logic, on a stand-in for CUDA graphs that replays recorded operations and runs no Python of the step."""

from unittest.mock import Mock

import pytest
import torch

from benchmarks.recorded_graphs import RecordedGraphs
from cil_lightning.engine import loop
from cil_lightning.engine.step.capture import capture
from cil_lightning.engine.step.stepper import Stepper
from tests.support import METHODS, assert_same_run, probe


def captured(run, monkeypatch, *overrides):
    graphs, build = RecordedGraphs(), loop.IncrementalModule
    with monkeypatch.context() as patch:
        patch.setattr(loop, "IncrementalModule", lambda learner, _, compile_step: build(learner, graphs, compile_step))
        return run(*overrides), graphs.replays


@pytest.mark.parametrize(
    "overrides",
    [
        ["method=fcs", "trainer.gradient_clip_val=1", "train.epochs=3"],
        ["method=eeil", probe("Average"), "dataset.augment.auto_augment=true", "dataset.augment.resized_crop=true"],
        ["method=der", "train.lr=0.01", "trainer.gradient_clip_val=0.1", "trainer.gradient_clip_algorithm=value"],
        ["method=reweighting", "backbone=resnet32", "train.epochs=1"],
    ],
)
def test_replayed_training_equals_eager_training(run, monkeypatch, overrides):
    eager = run(*overrides)
    replayed, replays = captured(run, monkeypatch, *overrides)
    assert_same_run(replayed, eager)
    logs = [(folder / "logs/version_0/metrics.csv").read_text() for folder in (eager, replayed)]
    assert logs[0] == logs[1]
    assert replays == int(logs[0].splitlines()[-1].partition(",")[0])


@pytest.mark.parametrize(
    ("kind", "reason"),
    [("item", ".item()"), ("mask", "shape depends"), ("python_random", "differs from one call"), ("count", "assigns")],
)
def test_a_step_that_cannot_be_captured_runs_eagerly_and_says_why(run, monkeypatch, capsys, kind, reason):
    overrides = ("method=replay", probe("Uncapturable", kind=kind))
    folder, replays = captured(run, monkeypatch, *overrides)
    (line,) = (line for line in capsys.readouterr().err.splitlines() if "eagerly" in line)
    assert reason in line and replays == 0
    assert_same_run(folder, run(*overrides))


@pytest.mark.parametrize("method", METHODS)
def test_every_methods_step_is_capturable_off_the_host(run, method):
    """Tensors on the meta device have no values, and do not mix with the host's."""
    learner = run.learner(f"method={method}", "dataset.augment.auto_augment=true", tasks=2).to("meta").train()
    learner.task.teacher.to("meta")
    for plugin in learner.plugins.values():
        vars(plugin).update({name: value.to("meta") for name, value in vars(plugin).items() if torch.is_tensor(value)})
    images, graphs = learner.task.new_images[:4], Mock()
    batch = tuple(tensor.to("meta") for tensor in (images.pixels(), images.labels, torch.ones(4)))
    capture(Stepper(learner, torch.optim.SGD(learner.parameters())), batch, graphs)
    graphs.record.assert_called_once()


def test_a_capture_that_fails_leaves_no_trace(run, monkeypatch):
    def fail(self, step):
        step()
        raise RuntimeError("operation not permitted when stream is capturing")

    monkeypatch.setattr(RecordedGraphs, "record", fail)
    assert_same_run(captured(run, monkeypatch, "method=lwf")[0], run("method=lwf"))
