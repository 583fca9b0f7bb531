"""Sweeps take turns in a folder, and no job takes another's place in it."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout
from omegaconf import DictConfig

from cil_lightning.common.errors import UserError, notice
from cil_lightning.common.files import digest
from cil_lightning.engine.distributed.placement import external_placement
from cil_lightning.store.catalog import find_runs
from cil_lightning.store.run_folder import RunFolder

LOCKS = ".locks"
# The files that Hydra replaces unasked, each with a text that it holds when a sweep of ours wrote it.
HYDRAS_FILES = {"multirun.yaml": b"cil_lightning", "optimization_results.yaml": b"name: optuna"}


def take_turn(folder: Path, config: DictConfig, held: ExitStack) -> list[Path]:
    """Wait until no other sweep runs in the folder, and return its runs. All ranks get the first one's list."""
    if not (placement := external_placement()):
        return _enter(folder, held)
    from cil_lightning.common.gpus import usable_gpus
    from cil_lightning.engine.distributed.ranks import join, on_first_rank

    ranks = join(placement, config.trainer.accelerator != "cpu" and usable_gpus()[0] > 0)
    with on_first_rank(ranks):
        earlier = _enter(folder, held) if ranks.rank == 0 else []
    return ranks.broadcast_object(earlier)


def _enter(folder: Path, held: ExitStack) -> list[Path]:
    for name, sign in HYDRAS_FILES.items():
        # An empty one holds nothing to lose, and may be one that another sweep is just writing.
        if (file := folder / name).exists() and (content := file.read_bytes()) and sign not in content:
            raise UserError(f"This sweep would replace {file}, which no sweep wrote. Choose another output_dir.")
    lock = _lock(folder, "sweep")
    try:
        held.enter_context(lock.acquire(timeout=0))
    except Timeout:
        notice(f"Waiting for the other sweep in {folder} to end. To run beside it, choose another output_dir.")
        held.enter_context(lock)
    return list(find_runs([folder]))


@contextmanager
def free_folder(sweep: Path, own: Path) -> Iterator[RunFolder]:
    """`own`, or else one such as 3-2, which is no later job's number. It is held, since a cluster's jobs outlive
    the command that submitted them, and so may meet those of a later sweep."""
    if (placement := external_placement()) and placement.rank:
        yield RunFolder(own)  # All ranks train in the first one's.
        return
    for turn in count(1):
        folder = RunFolder(own.with_name(f"{own.name}-{turn}") if turn > 1 else own)
        try:
            lock = _lock(sweep, digest(os.path.relpath(folder.path, sweep))).acquire(timeout=0)
        except Timeout:
            continue
        with lock:
            if not folder.holds_run():
                yield folder
                return


def _lock(sweep: Path, name: str) -> FileLock:
    (sweep / LOCKS).mkdir(parents=True, exist_ok=True)
    return FileLock(sweep / LOCKS / f"{name}.lock")
