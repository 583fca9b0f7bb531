"""Averages a step's gradients over the ranks, by one all-reduce that a graph can hold."""

import torch
from torch import Tensor, nn

from cil_lightning.ops.process_group import ProcessGroup


class GradientAverage:
    """A gradient that only some ranks have is zero on the others. One that none has stays None, as on one device."""

    def __init__(self, parameters: list[nn.Parameter], process_group: ProcessGroup) -> None:
        self.parameters, self.process_group = parameters, process_group
        self.repeats = False  # every step reaches the same parameters as the last one, so the ranks need not ask
        self._reached: list[nn.Parameter] = []

    def __call__(self) -> None:
        if not self.repeats:
            anywhere = self.process_group.max(*(one.grad is not None for one in self.parameters))
            self._reached = [one for one, reached in zip(self.parameters, anywhere, strict=True) if reached]
        if not self._reached:
            return
        # The fused optimisers need a gradient laid out as its parameter is, so each is flattened in memory's order.
        orders = [sorted(range(one.ndim), key=one.stride, reverse=True) for one in self._reached]
        own = [_gradient(one).permute(order) for one, order in zip(self._reached, orders, strict=True)]
        mean = self.process_group.sum(torch.cat([one.flatten() for one in own]).div_(self.process_group.world_size))
        parts = mean.split([one.numel() for one in own])
        for parameter, order, like, part in zip(self._reached, orders, own, parts, strict=True):
            parameter.grad = part.view(like.shape).movedim(list(range(like.ndim)), order).to(parameter.dtype)


def _gradient(parameter: nn.Parameter) -> Tensor:
    return torch.zeros_like(parameter) if parameter.grad is None else parameter.grad
