"""Batch norm over all ranks' shares of a batch, for code that may run any module in training mode."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.overrides import TorchFunctionMode

from cil_lightning.ops.process_group import ProcessGroup


class GlobalNorms(TorchFunctionMode):
    """It stands in for `F.batch_norm`, and so need not know the layers. The ranks' shares must be equally large."""

    def __init__(self, process_group: ProcessGroup) -> None:
        super().__init__()
        self.process_group = process_group

    def __torch_function__(self, func: Callable, types: Any, args: tuple = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        return (self._normalise if func is F.batch_norm and kwargs["training"] else func)(*args, **kwargs)

    def _normalise(
        self,
        inputs: Tensor,
        running_mean: Tensor | None,
        running_var: Tensor | None,
        weight: Tensor | None,
        bias: Tensor | None,
        training: bool,
        momentum: float,
        eps: float,
    ) -> Tensor:
        values = inputs.float().movedim(1, -1)
        rows = tuple(range(values.ndim - 1))
        mean = _MeanOverRanks.apply(values.mean(rows), self.process_group)
        centred = values - mean
        variance = _MeanOverRanks.apply(centred.square().mean(rows), self.process_group)
        if running_mean is not None and running_var is not None:
            count = self.process_group.world_size * inputs[:, 0].numel()
            running_mean.lerp_(mean.detach(), momentum)
            running_var.lerp_(variance.detach() * count / (count - 1), momentum)
        scale = (variance + eps).rsqrt() * (1 if weight is None else weight)
        return (centred * scale + (0 if bias is None else bias)).movedim(-1, 1).to(inputs.dtype)


class _MeanOverRanks(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: Tensor, process_group: ProcessGroup) -> Tensor:
        context.process_group = process_group
        return process_group.sum(values) / process_group.world_size

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.process_group.sum(gradient) / context.process_group.world_size, None
