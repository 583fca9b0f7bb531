"""Machines other than the one that tests: an unusable card, Windows, and Apple's GPU."""

from unittest import mock

import pytest
import torch

from cil_lightning import UserError
from cil_lightning.engine.hardware import choose_hardware, precision_of
from cil_lightning.ops.geometry import resized_crop
from cil_lightning.plugins.drift.moves import Sampled, Shift
from tests.support import results, settings_of


@pytest.mark.skipif(not torch.version.cuda, reason="Only a build for CUDA looks for a card.")
@pytest.mark.parametrize("accelerator", ["auto", "cpu"])
def test_adam_trains_on_the_cpu_beside_a_card_for_which_cuda_cannot_start(run, monkeypatch, accelerator):
    monkeypatch.setenv("PYTORCH_NVML_BASED_CUDA_CHECK", "1")  # as Lightning's import leaves it
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    folder = run("method=finetune", "train.optimizer=adam", "split.max_tasks=1", f"trainer.accelerator={accelerator}")
    assert results(folder)["status"] == "finished"


def test_several_gpus_are_refused_without_nccl(monkeypatch):
    monkeypatch.setattr("cil_lightning.engine.hardware.usable_gpus", lambda: (2, None))
    monkeypatch.setattr(torch.distributed, "is_nccl_available", lambda: False)
    with pytest.raises(UserError, match="need NCCL"):
        choose_hardware(settings_of("trainer.devices=2"))
    assert choose_hardware(settings_of("trainer.devices=[1]")).gpus == [1]
    assert choose_hardware(settings_of("trainer.devices=2", "trainer.accelerator=cpu")).processes == 2


@pytest.mark.parametrize(("found", "precision"), [({"avx512_bf16": True}, "bf16-mixed"), ({"neon": True}, "32-true")])
def test_a_cpus_precision_follows_its_instructions(monkeypatch, found, precision):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: found)
    assert precision_of(settings_of(), torch.device("cpu")) == precision


class OnApple(torch.Tensor):
    """It must leave its device before it becomes float64."""

    device = torch.device("mps", 0)

    def to(self, target):
        assert getattr(target, "dtype", None) != torch.float64
        return self.as_subclass(torch.Tensor).to(target)


def test_a_drift_leaves_apples_gpu_before_it_widens():
    points, shifts = torch.ones(2, dtype=torch.float64), torch.full((1, 2), 2.0).as_subclass(OnApple)
    sampled = Sampled(lambda rows: (3 * rows).as_subclass(OnApple), 1, torch.device("cpu"))
    assert Shift(shifts).points(0, points).tolist() == sampled.points(0, points).tolist() == [3, 3]


@pytest.mark.parametrize("side", [5, 32])
def test_a_crop_repeats_the_border_without_a_padding_mode_that_apple_lacks(side):
    images = torch.rand(50, 3, side, side, generator=torch.Generator().manual_seed(0))
    with mock.patch("torch.nn.functional.grid_sample", wraps=torch.nn.functional.grid_sample) as sample:
        whole = resized_crop(images, 3 * side, 1.5, flip=False)  # No box fits.
    assert "padding_mode" not in sample.call_args.kwargs
    torch.testing.assert_close(whole, torch.nn.functional.interpolate(images, 3 * side, mode="bilinear"))
