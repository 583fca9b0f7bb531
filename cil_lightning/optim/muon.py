"""Muon (Jordan et al., 2024) for the kernels of convolutions, and AdamW for all other parameters.

torch's own Muon takes only matrices, and computes in bfloat16, which is very slow on a CPU that lacks it.
"""

from typing import Any

import torch
from torch import Tensor

# Jordan's quintic, which lifts small singular values fastest, and leaves the large ones near 1.
QUINTIC, ITERATIONS = (3.4445, -4.775, 2.0315), 3
# An orthogonal update spreads over all directions, so a kernel bears this multiple of AdamW's rate.
KERNEL_RATE = 10


class Muon(torch.optim.AdamW):
    """A kernel moves along its Nesterov momentum, made nearly orthogonal as a matrix with a row for each output."""

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        gradients = {}
        for group in self.param_groups:
            for kernel in (one for one in group["params"] if one.ndim == 4 and one.grad is not None):
                self._move(kernel, group)
                gradients[kernel], kernel.grad = kernel.grad, None  # so that AdamW passes it over
        super().step()
        for kernel, gradient in gradients.items():
            kernel.grad = gradient

    def _move(self, kernel: Any, group: dict[str, Any]) -> None:
        if not (state := self.state[kernel]):  # AdamW loads no state that lacks a step.
            state.update(step=torch.zeros((), device=kernel.device), exp_avg=torch.zeros_like(kernel))
        momentum = group["betas"][0]
        ahead = kernel.grad.lerp(state["exp_avg"].lerp_(kernel.grad, 1 - momentum), momentum)
        direction = orthogonalised(ahead.flatten(1)).view(kernel.shape).add_(kernel, alpha=group["weight_decay"])
        kernel.sub_(direction.mul_(KERNEL_RATE * group["lr"]))


def orthogonalised(matrix: Tensor) -> Tensor:
    """The same singular vectors, with singular values that Newton–Schulz iterations have moved towards 1."""
    if len(matrix) > matrix.shape[1]:  # The smaller Gram matrix is cheaper.
        return orthogonalised(matrix.T).T
    (linear, cubic, quintic), result = QUINTIC, matrix / matrix.norm().clamp_min(1e-7)
    for _ in range(ITERATIONS):
        gram = result @ result.T
        result = torch.addmm(result, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), result, beta=linear)
    return result
