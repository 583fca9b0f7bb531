"""The processes of a distributed run: finding out that one is among them, and talking to the others."""

import atexit
import os
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor, nn

from cil_lightning.core.peers import Peers

T = TypeVar("T")
# A rank may wait while another job trains a shared first task. A dead rank is noticed at once regardless.
PATIENCE = timedelta(days=2)


@dataclass(frozen=True)
class Placement:
    rank: int
    size: int
    local_rank: int
    rendezvous: str
    nodes: int = 1


def external_placement() -> Placement | None:
    """Where torchrun or SLURM put this process, if one of them started several."""
    environ = os.environ
    if "RANK" in environ and "MASTER_ADDR" in environ and (size := int(environ.get("WORLD_SIZE", 1))) > 1:
        nodes = int(environ.get("GROUP_WORLD_SIZE", 1))
        return Placement(int(environ["RANK"]), size, int(environ.get("LOCAL_RANK", 0)), "env://", nodes)
    # A batch script's own shell has SLURM_NTASKS too, but only srun's tasks have a step.
    outside_srun = "SLURM_SUBMIT_DIR" in environ and "SLURM_STEP_ID" not in environ
    size = int(environ.get("SLURM_STEP_NUM_TASKS", environ.get("SLURM_NTASKS", 1)))
    if size == 1 or "SLURM_PROCID" not in environ or outside_srun or environ.get("SLURM_JOB_NAME") == "interactive":
        return None
    from lightning.pytorch.plugins.environments import SLURMEnvironment

    hosts = environ.get("SLURM_STEP_NODELIST", environ.get("SLURM_NODELIST", "127.0.0.1"))
    host = environ.get("MASTER_ADDR") or SLURMEnvironment.resolve_root_node_address(hosts)
    port = environ.get("MASTER_PORT") or 15000 + int(environ.get("SLURM_JOB_ID", 0)) % 10000
    nodes = int(environ.get("SLURM_STEP_NUM_NODES", environ.get("SLURM_NNODES", 1)))
    rank, local_rank = int(environ["SLURM_PROCID"]), int(environ.get("SLURM_LOCALID", 0))
    return Placement(rank, size, local_rank, f"tcp://{host}:{port}", nodes)


class Ranks(Peers):
    """A process alone, with the rest of what the engine asks of its peers."""

    local_rank = 0

    def from_first(self, value: T) -> T:
        return value

    def gather(self, value: T) -> list[T]:
        return [value]

    def largest(self, *numbers: int) -> list[int]:
        return list(numbers)

    def copy_first(self, module: nn.Module) -> None:
        """Give every rank the first one's parameters and buffers."""


class DistributedRanks(Ranks):
    def __init__(self, placement: Placement) -> None:
        self.rank, self.size, self.local_rank = placement.rank, placement.size, placement.local_rank

    def sum(self, values: Tensor) -> Tensor:
        total = values.detach().clone(memory_format=torch.contiguous_format)
        dist.all_reduce(total)
        return total

    def from_first(self, value: T) -> T:
        box: list[Any] = [value]
        dist.broadcast_object_list(box, src=0, device=torch.device("cpu"))
        return box[0]

    def gather(self, value: T) -> list[T]:
        values: list[Any] = [None] * self.size
        dist.all_gather_object(values, value)
        return values

    def largest(self, *numbers: int) -> list[int]:
        # On the host, so that it never waits for a GPU.
        values = torch.tensor(numbers)
        dist.all_reduce(values, dist.ReduceOp.MAX)
        return values.tolist()

    @torch.no_grad()
    def copy_first(self, module: nn.Module) -> None:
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
        backend = "cpu:gloo,cuda:nccl" if on_gpus else "gloo"
        dist.init_process_group(backend, placement.rendezvous, PATIENCE, placement.size, placement.rank)
        atexit.register(dist.destroy_process_group)
    return DistributedRanks(placement)
