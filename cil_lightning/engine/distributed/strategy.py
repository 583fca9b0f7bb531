"""Lightning's strategy for a process that has already been started and has joined the others."""

import torch
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.strategies import DDPStrategy, SingleDeviceStrategy, Strategy
from torch import nn

from cil_lightning.engine.distributed.ranks import Ranks
from cil_lightning.engine.hardware import Hardware


class JoinedEnvironment(LightningEnvironment):
    """Tells Lightning the ranks' places. Even on one device it would otherwise detect SLURM and take its signals."""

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
    return SingleDeviceStrategy(device) if ranks.world_size == 1 else UnwrappedDDP(ranks, [device] * hardware.processes)
