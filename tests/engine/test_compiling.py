import pytest
import torch
from torch._dynamo.backends.common import aot_autograd

from tests.support import assert_same_run

pytestmark = pytest.mark.slow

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


@pytest.fixture
def compiled_by_task(graphs, scripted):
    """The override that counts the graphs which each task compiles, and those counts."""
    counts = []
    return scripted(end_task=lambda plugin, task: counts.append(len(graphs) - sum(counts))), counts


def test_tasks_after_the_second_compile_nothing_new(run, compiled_by_task):
    counting, counts = compiled_by_task
    run(*FCS, counting)
    assert counts[0] and counts[2:] == [0, 0, 0]


def test_side_branches_are_not_compiled_anew_in_each_task(run, compiled_by_task):
    counting, counts = compiled_by_task
    run(
        "method=finetune",
        "+method.plugins.side_branches={}",
        "backbone=resnet8",
        *FCS[1:],
        "split.max_tasks=3",
        counting,
    )
    assert counts[0] and counts[1:] == [0, 0]


@pytest.mark.thorough
def test_a_sweeps_last_job_compiles_as_much_as_its_first(run, compiled_by_task):
    """Five jobs need ten variants of the backbone's pass, and Dynamo allows eight."""
    counting, counts = compiled_by_task
    jobs = ("-m", "method=lwf", "train.batch_size=2,3,4,5,6", "train.epochs=1", "split.max_tasks=2")
    run(*jobs, "speed.compile=true", counting)
    assert all(counts[:2]) and counts == counts[:2] * 5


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
