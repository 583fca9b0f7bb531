"""The other processes of a run, as far as the core needs to know them."""

import torch
from torch import Tensor, nn


class Peers:
    """A process alone. The engine substitutes a distributed one."""

    rank = 0
    size = 1
    grouped = False  # in a process group, even one of a single process

    def sum(self, values: Tensor) -> Tensor:
        """The sum over all processes, without gradient."""
        return values

    def largest(self, *numbers: int) -> list[int]:
        """Each one's maximum over all processes. It passes between the hosts, and never waits for a device."""
        return list(numbers)

    def first(self, values: Tensor) -> Tensor:
        """The first process's."""
        return values if self.size == 1 else self.sum(values * (self.rank == 0))

    def broadcast_module(self, module: nn.Module) -> None:
        """Give every process the first one's parameters and buffers."""

    def share(self) -> slice:
        """This process's rows of any sequence: each row goes to exactly one process, with no padding."""
        return slice(self.rank, None, self.size)

    def assemble(self, shard: Tensor, rows: int) -> Tensor:
        """The inverse of `share`."""
        if self.size == 1:
            return shard
        whole = shard.new_zeros(rows, *shard.shape[1:])
        whole[self.share()] = shard
        return self.sum(whole)

    def sum_for_loss(self, values: Tensor) -> Tensor:
        """The sum over all processes, with a gradient that is right once the processes have averaged it."""
        if self.size == 1:
            return values
        with torch.no_grad():
            total = self.sum(values.detach())
        return total + self.size * (values - values.detach())

    def mean_for_loss(self, values: Tensor, weights: Tensor) -> Tensor:
        total, count = self.sum_for_loss(torch.stack([(values * weights).sum(), weights.sum()]))
        return total / count.detach().clamp_min(1)
