"""Lightning's strategy for a process that has already been started and has joined its peers."""

from typing import Any

import torch
from lightning.pytorch.plugins import LayerSync
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.strategies import DDPStrategy, SingleDeviceStrategy, Strategy
from torch import Tensor, nn

from cil_lightning.engine.distributed.ranks import Ranks
from cil_lightning.engine.hardware import Hardware


class JoinedEnvironment(LightningEnvironment):
    """Also for one device, where Lightning would detect SLURM, refuse its settings and take over its signals."""

    def __init__(self, ranks: Ranks, hardware: Hardware) -> None:
        super().__init__()
        self._ranks, self._per_node = ranks, hardware.processes

    @property
    def creates_processes_externally(self) -> bool:
        return True

    def local_rank(self) -> int:
        return self._ranks.rank % self._per_node

    def node_rank(self) -> int:
        return self._ranks.rank // self._per_node

    def teardown(self) -> None:
        """Lightning's would delete WORLD_SIZE, by which the next job of a sweep knows that torchrun started it."""


class UnwrappedDDP(DDPStrategy):
    """The step averages its own gradients. torch's wrapper would do it from hooks, which are hard to capture."""

    def __init__(self, ranks: Ranks, devices: list[torch.device]) -> None:
        super().__init__(parallel_devices=devices)
        self._ranks = ranks

    def configure_ddp(self) -> None:
        # Not the buffers: a plugin's may be its rank's own, and training never reads running statistics.
        assert self.model is not None
        self._ranks.broadcast_module(nn.ParameterList(self.model.parameters()))


def build_strategy(ranks: Ranks, hardware: Hardware, device: torch.device) -> Strategy:
    return SingleDeviceStrategy(device) if ranks.size == 1 else UnwrappedDDP(ranks, [device] * hardware.processes)


class _MeanOverRanks(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: Tensor) -> Tensor:
        total = values.clone(memory_format=torch.contiguous_format)
        torch.distributed.all_reduce(total)
        return total / torch.distributed.get_world_size()

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Tensor:
        return _MeanOverRanks.apply(*gradients)


class GlobalBatchNorm(nn.BatchNorm2d):
    """Statistics over all ranks. Unlike torch's SyncBatchNorm it also runs on CPUs."""

    def forward(self, inputs: Tensor) -> Tensor:
        if not self.training:
            return super().forward(inputs)
        values, ranks = inputs.float(), torch.distributed.get_world_size()
        mean = _MeanOverRanks.apply(values.mean((0, 2, 3)))
        centred = values - mean[:, None, None]
        variance = _MeanOverRanks.apply(centred.square().mean((0, 2, 3)))
        if self.track_running_stats:
            assert self.running_mean is not None and self.running_var is not None and self.momentum is not None
            assert self.num_batches_tracked is not None
            self.num_batches_tracked += 1
            count = ranks * inputs[:, 0].numel()
            self.running_mean.lerp_(mean.detach(), self.momentum)
            self.running_var.lerp_(variance.detach() * count / (count - 1), self.momentum)
        scale = self.weight * (variance + self.eps).rsqrt()
        return (centred * scale[:, None, None] + self.bias[:, None, None]).to(inputs.dtype)


class GlobalBatchNorms(LayerSync):
    """Changes the layers' class in place, which keeps their parameters and their names in checkpoints."""

    def apply(self, model: nn.Module) -> nn.Module:
        return _recast(model, nn.BatchNorm2d, GlobalBatchNorm)

    def revert(self, model: nn.Module) -> nn.Module:
        return _recast(model, GlobalBatchNorm, nn.BatchNorm2d)


def _recast(model: nn.Module, old: type[nn.Module], new: type[nn.Module]) -> nn.Module:
    for layer in model.modules():
        if type(layer) is old:
            layer.__class__ = new
    return model
