"""Gradients in the faster layout, against float64 in the plain one."""

import pytest
import torch

from cil_lightning.nets.backbones.build import build_backbone
from cil_lightning.nets.backbones.resnets import resnet18_online
from tests.support import settings_of


@pytest.mark.parametrize(("widths", "side"), [([4, 4], 16), ([3, 7, 8], 15), ([12, 20, 40], 16)])
def test_narrow_shortcuts_have_the_right_gradients(widths, side):
    torch.manual_seed(0)
    settings = settings_of("backbone=resnet18_online", f"backbone.widths={widths}")
    fast, plain = build_backbone(settings, False), resnet18_online(True, widths).double()
    plain.load_state_dict(fast.state_dict())
    images = torch.randn(32, 3, side, side)
    fast(images.contiguous(memory_format=torch.channels_last)).square().mean().backward()
    plain(images.double()).square().mean().backward()
    for ours, right in zip(fast.parameters(), plain.parameters(), strict=True):
        assert (ours.grad - right.grad).norm() < 0.02 * right.grad.norm()
