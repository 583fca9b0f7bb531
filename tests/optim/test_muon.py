"""Muon, against a singular value decomposition and torch's AdamW."""

from copy import deepcopy

import pytest
import torch
from torch import nn

from cil_lightning.optim.muon import Muon, orthogonalised


def by_decomposition(matrix):
    left, values, right = torch.linalg.svd(matrix.double(), full_matrices=False)
    values = values / values.norm()
    for _ in range(3):
        values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
    return (left * values @ right).float()


@pytest.mark.parametrize("shape", [(5, 27), (8, 4), (6, 6), (1, 9), (9, 1)])
@pytest.mark.parametrize("scale", [1e-4, 1, 1e4])
def test_only_the_singular_values_change_whatever_the_scale(shape, scale):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(orthogonalised(scale * matrix), by_decomposition(matrix), atol=1e-4, rtol=0)


def test_a_kernel_without_gradient_gets_no_direction():
    assert not orthogonalised(torch.zeros(3, 4)).any()


@pytest.mark.parametrize("memory_format", [torch.contiguous_format, torch.channels_last])
def test_kernels_follow_their_orthogonal_momentum_and_the_rest_follows_adamw(memory_format):
    torch.manual_seed(0)
    network = nn.Sequential(nn.Conv2d(3, 4, 3), nn.Linear(4, 2)).to(memory_format=memory_format)
    kernel, *others = network.parameters()
    expected, momentum, twins = kernel.detach().clone(), torch.zeros(kernel.shape), deepcopy(others)
    muon = Muon(network.parameters(), lr=0.01, weight_decay=0.5, fused=True)
    adamw = torch.optim.AdamW(twins, lr=0.01, weight_decay=0.5)
    for _ in range(4):
        kernel.grad = torch.randn_like(kernel)
        for one, twin in zip(others, twins, strict=True):
            one.grad = twin.grad = torch.randn_like(one)
        momentum = 0.9 * momentum + kernel.grad
        expected = 0.95 * expected - 0.1 * by_decomposition((kernel.grad + 0.9 * momentum).flatten(1)).view(4, 3, 3, 3)
        adamw.step()
        muon.step()
        muon.load_state_dict(deepcopy(muon.state_dict()))
        assert kernel.grad is not None
    torch.testing.assert_close([kernel, *others], [expected, *twins], atol=1e-5, rtol=0)
