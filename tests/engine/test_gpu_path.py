"""What can be checked of the CUDA path without a card."""

import gc
import warnings
from contextlib import contextmanager, nullcontext
from unittest import mock

import pytest
import torch
from joblib import cpu_count

import cil_lightning
from benchmarks import harness
from benchmarks.gpu_check import one_card
from benchmarks.recorded_graphs import RecordedGraphs
from cil_lightning import Classifier
from cil_lightning.cli.commands import predict
from cil_lightning.cli.sweeps.sweep import parallel_jobs
from cil_lightning.data.loader import Loader
from cil_lightning.engine.step.capture import CudaGraphs
from cil_lightning.job.memory_estimate import BackboneSize
from cil_lightning.nets.precision import full_float32
from tests.pretend_gpu import CARD, pretend_gpu
from tests.support import DISTINCT_METHODS, probe, refusal, results
from tests.tiers import tiered

pytestmark = pytest.mark.slow


def old_driver():
    warnings.warn(
        "CUDA initialization: The NVIDIA driver on your system is too old (found version 12040).", stacklevel=1
    )
    return False


def driver_that_fails_late(gpu):
    raise RuntimeError("The NVIDIA driver on your system is too old (found version 12040). Please update it.")


UNUSABLE = {
    "too old (found version 12040)": {"is_available": old_driver},
    "driver on your system is too old": {"get_device_capability": driver_that_fails_late},
    "capability is 7.0, and this build needs 7.5": {"get_device_capability": lambda _: (7, 0)},
}


@pytest.mark.parametrize("reason", UNUSABLE)
def test_a_card_that_torch_cannot_use(run, capsys, reason):
    card = {"device_count": lambda: 2, "is_available": lambda: True, "get_arch_list": lambda: ["sm_75", "sm_120"]}
    with mock.patch("cil_lightning.common.gpus.torch", cuda=mock.Mock(**card | UNUSABLE[reason]), __version__="2"):
        folder = run("method=finetune")
        assert results(folder)["status"] == "finished"
        predict.main([str(folder), str(run.data / "test")])
        assert parallel_jobs(7) == cpu_count()
        refusals = [refusal(run, override) for override in ("trainer.accelerator=gpu", "trainer.devices=[1]")]
    notices = [line for line in capsys.readouterr().err.splitlines() if "on the CPU" in line]
    assert [line.split()[0] for line in notices] == ["Training", "Predicting"]
    assert all(reason in text and "pytorch.org" in text for text in notices + refusals)


@pytest.mark.parametrize(("kind", "error"), [("host_tensor", "same device"), ("numpy", "NumPy")])
def test_the_pretend_gpu_catches_what_cuda_would(run, kind, error):
    with pretend_gpu(), pytest.raises((RuntimeError, TypeError), match=error):
        run("method=finetune", probe("Fault", kind=kind))


def test_a_step_that_waits_for_the_card_is_not_captured(run, capsys):
    with pretend_gpu() as gpu:
        run("method=finetune", probe("Fault", kind="wait"))
    assert gpu.captures == 1 and "synchronizing" in capsys.readouterr().err


def test_images_too_many_for_the_card_are_fed_from_the_host(run):
    with pretend_gpu():
        resident, fed = run("method=wa"), run("method=wa", "speed.device_data_gib=0")
    assert results(resident)["classifiers"] == results(fed)["classifiers"]


@pytest.mark.thorough
def test_device_memory_is_flat_and_its_check_sees_a_leak(tmp_path, monkeypatch):
    monkeypatch.setattr(harness, "DEVICE", CARD)
    monkeypatch.setattr(one_card, "network", lambda: ["backbone=lenet"])
    monkeypatch.setattr(one_card, "MEMORY_TASKS", 4)
    monkeypatch.setattr(one_card, "MEMORY_CLASS_SIZE", 50)
    gc.collect()
    gc.freeze()  # Or each collection, and each count of the tensors, would walk over all of torch's objects.
    with pretend_gpu():
        (flat,) = one_card.flat_memory(tmp_path / "flat")
        kept = []
        monkeypatch.setattr(Loader, "release", lambda loader: kept.append(loader))
        (leaking,) = one_card.flat_memory(tmp_path / "leaking")
    assert (flat.result, leaking.result) == ("passed", "FAILED"), (flat, leaking)


@pytest.mark.thorough
def test_the_gpu_checks_pass_in_rehearsal_and_fail_on_a_graph_that_skips_steps(tmp_path, monkeypatch):
    rows = one_card.captured_against_eager(tmp_path / "good", "eeil") + one_card.resume_and_predict(tmp_path)
    assert [row.result for row in rows] == ["passed", "passed", "not measured"]
    assert rows[0].detail == "5 of 5 stages captured; gap 0.0e+00"
    record = RecordedGraphs.record
    monkeypatch.setattr(RecordedGraphs, "record", lambda graphs, run: record(graphs, run) and (lambda: None))
    assert [row.result for row in one_card.captured_against_eager(tmp_path / "bad", "wa")] == ["FAILED"]


@pytest.mark.parametrize("method", tiered(DISTINCT_METHODS, (), ("mos", "rapf", "xdg", "zero_shot")))
def test_each_method_passes_its_gpu_check_in_rehearsal(tmp_path, method):
    (row,) = one_card.check_of(method)(tmp_path, method)
    assert row.result == "passed", row


class Stream:
    """Knows which queued work comes before whatever is queued on it next."""

    def __init__(self, *queued):
        self.follows = set(queued)

    def wait_stream(self, other):
        self.follows |= other.follows


@pytest.mark.parametrize("stage", ["warm_up", "record"])
def test_a_failed_trial_races_with_nothing_before_or_after_it(stage):
    current = [main := Stream("earlier work")]

    @contextmanager
    def switch(stream):
        current.append(stream)
        try:
            yield
        finally:
            current.pop()

    def step():
        assert current[-1] is not main and "earlier work" in current[-1].follows
        current[-1].follows.add("the trial")
        raise RuntimeError("refused")

    cuda = {"Stream": Stream, "current_stream": lambda: current[-1], "stream": switch}
    cuda |= {"empty_cache": mock.Mock(), "CUDAGraph": mock.Mock(), "graph": lambda *_, **__: nullcontext()}
    with mock.patch.multiple(torch.cuda, **cuda), pytest.raises(RuntimeError, match="refused"):
        getattr(CudaGraphs(), stage)(step)
    assert current == [main] and "the trial" in main.follows


def test_a_deterministic_run_on_a_card_has_only_the_attention_that_repeats(run, scripted):
    seen = []
    watch = scripted(end_task=lambda plugin, task: seen.append(torch.backends.cuda.mem_efficient_sdp_enabled()))
    with pretend_gpu():
        for deterministic in (True, False):
            run("method=finetune", watch, "split.max_tasks=1", f"trainer.deterministic={deterministic}")
    assert seen == [False, True]


def precisions():
    backends = torch.backends
    return backends.cudnn.conv.fp32_precision, backends.cuda.matmul.fp32_precision, backends.cudnn.allow_tf32


def test_no_layer_runs_in_tf32_and_the_users_choice_comes_back(run):
    seen = set()

    def watch(layer, inputs):
        if isinstance(layer, torch.nn.Conv2d | Classifier):
            seen.add(precisions())

    with full_float32(), torch.nn.modules.module.register_module_forward_pre_hook(watch):
        torch.backends.cudnn.allow_tf32 = True
        torch.set_float32_matmul_precision("high")
        with mock.patch("cil_lightning.job.memory_estimate.measure", return_value=BackboneSize(1, 1, 1)):
            list(cil_lightning.load(run("method=fcs_gaussian", "train.epochs=1")).predict(run.data / "test"))
        assert (*precisions(), torch.get_float32_matmul_precision()) == ("tf32", "tf32", True, "high")
    assert seen == {("ieee", "ieee", False)}
