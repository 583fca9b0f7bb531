import sys

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

import cil_lightning
from cil_lightning.common.imports import collector_paused
from cil_lightning.engine.compute import PeakMemory
from cil_lightning.ops.flops import FlopCount
from tests import contract
from tests.support import results

MLP = ("backbone=mlp", "backbone.widths=[10]")
BACKBONE = 2 * 192 * 10


def test_the_flops_of_steps_and_passes_are_those_worked_by_hand(run):
    scored = results(run(*(overrides := ("method=replay", *MLP))))
    assert scored["inference_flops"] == [BACKBONE + 20 * classes for classes in (3, 5, 6)]
    # Forward and backward, where the pixels need no gradient. Each epoch has three whole batches.
    steps = [2 * 3 * 12 * (2 * BACKBONE + 3 * 20 * classes) for classes in (3, 5, 6)]
    # Herding reads the new images, and the nearest mean the exemplars.
    passes = [BACKBONE * (new + kept) for new, kept in ((35, 18), (18, 15), (10, 18))]
    assert scored["training_flops"] == [sum(parts) for parts in zip(steps, passes, strict=True)]
    assert results(contract.captured(run, *overrides)[0])["training_flops"] == scored["training_flops"]
    contract.check_resumes(run, run.last, *overrides)
    assert results(run.last)["training_flops"] == scored["training_flops"]


def test_a_prediction_costs_what_torchs_counter_says_with_all_its_rotations(run):
    folder = run("method=fcs_gaussian", "train.epochs=1", "split.max_tasks=1")
    predictor = cil_lightning.load(folder)
    with FlopCounterMode(display=False) as counter:
        predictor(torch.zeros(1, 3, 8, 8))
    assert predictor.classifier.turns == 4 and results(folder)["inference_flops"] == [counter.get_total_flops()]


def test_attention_on_a_cpu_counts_as_its_matrix_products():
    tokens = torch.rand(2, 3, 5, 8, requires_grad=True)
    with FlopCount() as count:
        torch.nn.functional.scaled_dot_product_attention(tokens, tokens, tokens)
    assert count.total == 2 * (2 * 3) * (2 * 5 * 5 * 8)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can start a process's peak anew.")
def test_the_peak_memory_is_not_that_of_an_earlier_run():
    first = PeakMemory(torch.device("cpu"))
    torch.ones(2**26)
    assert first.read() - PeakMemory(torch.device("cpu")).read() > 2**27


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can start a process's peak anew.")
def test_nor_does_it_count_what_an_earlier_run_has_left_to_the_collector(run):
    clean = results(run("method=finetune", *MLP))["peak_bytes"][0]
    with collector_paused():
        cycle = [torch.ones(2**26)]
        cycle.append(cycle)
        del cycle
        assert results(run("method=finetune", *MLP))["peak_bytes"][0] < clean + 2**27
