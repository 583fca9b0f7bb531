"""Whether a launcher started this process as one of several, read from the environment."""

import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Placement:
    """This process's rank among those that a launcher started, and where they meet."""

    rank: int
    size: int
    local_rank: int
    rendezvous: str
    nodes: int = 1
    launcher: str = "cil_lightning"
    address: tuple[str, int] | None = None  # of rank 0
    supervised: bool = True  # The launcher ends all ranks when one dies. srun does not.


def external_placement() -> Placement | None:
    """Where torchrun or SLURM put this process, if one of them started several."""
    return _by_torchrun() or _by_srun()


def _by_torchrun() -> Placement | None:
    """The place that torchrun gave this process, or a script that sets torchrun's variables itself."""
    if not {"RANK", "MASTER_ADDR"} <= os.environ.keys() or os.environ.get("WORLD_SIZE", "1") == "1":
        return None
    from lightning.pytorch.plugins.environments import TorchElasticEnvironment

    os.environ.setdefault("LOCAL_RANK", "0")
    cluster = TorchElasticEnvironment()
    host, port, supervised = cluster.main_address, cluster.main_port, cluster.detect()
    return Placement(
        rank=cluster.global_rank(),
        size=cluster.world_size(),
        local_rank=cluster.local_rank(),
        rendezvous="env://" if supervised else f"{host}:{port}",
        nodes=int(os.environ.get("GROUP_WORLD_SIZE", 1)),
        launcher="torchrun" if supervised else "WORLD_SIZE",
        address=(host, port),
        supervised=supervised,
    )


def _by_srun() -> Placement | None:
    """Lightning's SLURMEnvironment refuses --ntasks, and tells neither a step from its job nor srun from its shell."""
    environ = os.environ
    # A batch script's own shell has SLURM_NTASKS too, but only srun's tasks have a step.
    outside_srun = "SLURM_SUBMIT_DIR" in environ and "SLURM_STEP_ID" not in environ
    size = int(environ.get("SLURM_STEP_NUM_TASKS", environ.get("SLURM_NTASKS", 1)))
    if size == 1 or "SLURM_PROCID" not in environ or outside_srun or _typed_into_a_task():
        return None
    from lightning.pytorch.plugins.environments import SLURMEnvironment

    hosts = environ.get("SLURM_STEP_NODELIST", environ.get("SLURM_NODELIST", "127.0.0.1"))
    host = environ.get("MASTER_ADDR") or SLURMEnvironment.resolve_root_node_address(hosts)
    # Steps of one job may run side by side.
    offset = int(environ.get("SLURM_JOB_ID", 0)) + 1009 * int(environ.get("SLURM_STEP_ID", 0))
    port = int(environ.get("MASTER_PORT") or 15000 + offset % 10000)
    return Placement(
        rank=int(environ["SLURM_PROCID"]),
        size=size,
        local_rank=int(environ.get("SLURM_LOCALID", 0)),
        rendezvous=f"{host}:{port}",
        nodes=int(environ.get("SLURM_STEP_NUM_NODES", environ.get("SLURM_NNODES", 1))),
        launcher="srun",
        address=(host, port),
        supervised=False,
    )


def _typed_into_a_task() -> bool:
    """After `srun --pty bash`, task 0 is a shell on a terminal, and the other tasks never see what is typed there."""
    environ, task = os.environ, os.environ.get("SLURM_TASK_PID")
    if "SLURM_PTY_PORT" not in environ or environ["SLURM_PROCID"] != "0" or task == str(os.getpid()):
        return False
    # An srun typed into that shell passes the variable on to its own tasks, but those read from pipes.
    return not Path(f"/proc/{task}/fd/0").is_fifo()
