"""The capture logic, on a stand-in for CUDA graphs that replays recorded operations and runs no Python of the step."""

from unittest.mock import Mock

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from cil_lightning.engine import compiling, loop
from cil_lightning.engine.capture import capture
from cil_lightning.engine.stepper import Stepper
from tests.support import METHODS, assert_same_run, probe


class Tape(TorchDispatchMode):
    """As a graph does, it holds on to the very tensors and Python numbers that it saw."""

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        result = func(*args, **kwargs or {})
        if func.namespace == "aten":
            self.calls.append((func, args, kwargs or {}, result))
        return result


class RecordedGraphs:
    replays = 0

    def warm_up(self, run):
        for _ in range(3):
            run()

    def record(self, run):
        with Tape() as tape:
            run()

        @torch.no_grad()
        def replay():
            self.replays += 1
            for func, args, kwargs, recorded in tape.calls:
                if not func.is_view and torch.Tag.inplace_view not in func.tags:
                    for old, new in zip(tree_leaves(recorded), tree_leaves(func(*args, **kwargs)), strict=True):
                        if isinstance(old, torch.Tensor) and new is not old:
                            old.data.copy_(new)

        return replay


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


def test_later_tasks_compile_nothing_new(run, monkeypatch):
    graphs, compile_function = [], torch.compile

    def backend(graph, _):
        graphs.append(graph)
        return graph

    monkeypatch.setattr(
        torch, "compile", lambda function, **options: compile_function(function, backend=backend, **options)
    )
    options = ("method=fcs", "speed.compile=true", "split.base=2", "split.increment=1", "train.batch_size=6")
    run(*options, "split.max_tasks=2")
    after_two = len(graphs)
    run(*options)
    compiling.compiled.cache_clear()
    torch.compiler.reset()
    assert len(graphs) == after_two == 7  # two augmentations, three passes of the backbone, two shapes of contrast
