import pytest
import torch
from torch._dynamo.backends.common import aot_autograd

from tests.support import assert_same_run

FCS = ("method=fcs", "speed.compile=true", "split.base=2", "split.increment=1", "train.batch_size=6", "train.epochs=1")


@pytest.fixture
def compile_with(monkeypatch):
    real = torch.compile
    yield lambda backend: monkeypatch.setattr(torch, "compile", lambda f, **given: real(f, backend=backend, **given))
    torch.compiler.reset()


@pytest.fixture
def graphs(compile_with):
    seen = []
    compile_with(lambda graph, _: seen.append(graph) or graph)
    return seen


def test_later_tasks_compile_nothing_new(run, graphs):
    run(*FCS)
    assert len(graphs) == 7  # two augmentations, three passes of the backbone, two shapes of contrast


def test_side_branches_are_not_compiled_anew_in_each_task(run, graphs):
    run("method=finetune", "+method.plugins.side_branches={}", "backbone=resnet8", *FCS[1:], "split.max_tasks=3")
    assert len(graphs) == 2  # the augmentation, and the first task's backbone


def test_a_sweeps_last_job_compiles_as_much_as_its_first(run, graphs):
    """Five jobs need ten variants of the backbone's pass, and Dynamo allows eight."""
    run("-m", "method=lwf", "speed.compile=true", "train.batch_size=2,3,4,5,6", "train.epochs=1", "split.max_tasks=2")
    assert len(graphs) == 5 * 3  # the augmentation, the student and the teacher


@pytest.mark.parametrize("broken", ["fw_compiler", "bw_compiler"])
def test_a_compiler_that_fails_costs_no_run(run, compile_with, capsys, broken):
    def fail(graph, _):
        raise RuntimeError("no C compiler")

    compile_with(aot_autograd(**{"fw_compiler": lambda graph, _: graph, broken: fail}))
    options = ("method=finetune", "split.max_tasks=1")
    compiled = run(*options, "speed.compile=true")
    assert capsys.readouterr().err.count("_embed runs uncompiled") == 1
    assert_same_run(compiled, run(*options))


def test_a_compiled_backward_pass_can_be_repeated_in_float16(run, compile_with, capsys):
    compile_with("aot_eager")
    options = ("method=finetune", "split.max_tasks=1", "train.epochs=1", "trainer.precision=16-mixed")
    compiled = run(*options, "speed.compile=true")
    assert "uncompiled" not in capsys.readouterr().err
    assert_same_run(compiled, run(*options), rtol=1e-3, atol=1e-4)
