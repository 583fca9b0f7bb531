"""The processes of a distributed run: joining the others, and talking to them."""

import atexit
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, ClassVar, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor, nn

from cil_lightning.common.errors import UserError
from cil_lightning.engine.distributed.placement import Placement
from cil_lightning.engine.distributed.rendezvous import meet
from cil_lightning.engine.distributed.watchdog import Watchdog
from cil_lightning.ops.process_group import ProcessGroup

T = TypeVar("T")
# A rank may wait while another job trains a shared first task. A dead rank is noticed at once regardless.
PATIENCE = timedelta(days=2)
# Ranks that disagree on a collective are all alive, and hold their GPUs until it times out.
PATIENCE_ON_GPUS = timedelta(hours=1)


class Ranks(ProcessGroup):
    """A process alone, with the further collectives that the engine needs."""

    local_rank = 0
    watchdog: ClassVar[Watchdog | None] = None

    def broadcast_object(self, value: T) -> T:
        return value

    def all_gather_object(self, value: T) -> list[T]:
        return [value]


class DistributedRanks(Ranks):
    """The collectives of several processes, through torch.distributed."""

    is_distributed = True
    hosts: ClassVar[Any] = None  # a group by gloo, for the calls in which a rank may wait long

    def __init__(self, placement: Placement) -> None:
        self.rank, self.world_size, self.local_rank = placement.rank, placement.size, placement.local_rank

    def sum(self, values: Tensor) -> Tensor:
        total = values.detach().clone(memory_format=torch.contiguous_format)
        dist.all_reduce(total)
        return total

    def broadcast_object(self, value: T) -> T:
        box: list[Any] = [value]
        dist.broadcast_object_list(box, src=0, group=self.hosts)
        return box[0]

    def all_gather_object(self, value: T) -> list[T]:
        values: list[Any] = [None] * self.world_size
        dist.all_gather_object(values, value, self.hosts)
        return values

    def max(self, *numbers: int) -> list[int]:
        values = torch.tensor(numbers, dtype=torch.long)
        dist.all_reduce(values, dist.ReduceOp.MAX, self.hosts)
        return values.tolist()

    @torch.no_grad()
    def broadcast_module(self, module: nn.Module) -> None:
        for tensor in (*module.parameters(), *module.buffers()):
            if tensor.numel():
                dense = tensor.detach().contiguous()
                dist.broadcast(dense, src=0)
                tensor.copy_(dense)


def join(placement: Placement | None, on_gpus: bool) -> Ranks:
    if placement is None:
        return Ranks()
    # The jobs of a sweep under torchrun or srun reuse one group, as its rendezvous cannot be held twice.
    if not dist.is_initialized():
        store = meet(placement)
        dist.init_process_group(
            "cpu:gloo,cuda:nccl" if on_gpus else "gloo",
            timeout=PATIENCE_ON_GPUS if on_gpus else PATIENCE,
            world_size=placement.size,
            rank=placement.rank,
            store=dist.PrefixStore("group", store),
        )
        DistributedRanks.hosts = dist.new_group(timeout=PATIENCE, backend="gloo")
        if not placement.supervised:
            DistributedRanks.watchdog = Watchdog(PATIENCE_ON_GPUS)
        atexit.register(dist.destroy_process_group)
    return DistributedRanks(placement)


@contextmanager
def on_first_rank(ranks: Ranks) -> Iterator[None]:
    """Raise on every rank if the first one's work inside is refused."""
    try:
        yield
    except (UserError, OSError) as error:
        ranks.broadcast_object(str(error))
        raise
    if refusal := ranks.broadcast_object(""):
        raise UserError(refusal)
