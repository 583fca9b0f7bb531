"""What the jobs of a sweep share: its folder, its GPUs, and what it varies."""

import logging
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar

from filelock import FileLock, Timeout
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf

from cil_lightning.cli.sweeps import search, study, sweep_folder
from cil_lightning.common.errors import UserError, notice, short_errors
from cil_lightning.config.settings import Settings
from cil_lightning.engine.interrupts import Interrupts

# A job whose output_dir lies outside the sweep's folder leaves this note of where it went.
POINTER = "run_folder.txt"


@dataclass(frozen=True)
class Outset:
    """What is known before any job starts. It travels with each job, so that all choose alike on any machine."""

    swept_keys: set[str] = field(default_factory=set)
    earlier_runs: list[Path] = field(default_factory=list)


class SweepCallback(Callback):
    """Hydra builds this itself, so the command learns the sweep's folder from the class."""

    folder: ClassVar[Path | None] = None
    search: ClassVar[DictConfig | None] = None
    cleanup: ClassVar[ExitStack] = ExitStack()
    outset: ClassVar[Outset] = Outset()  # of the job that this process runs

    def __init__(self) -> None:
        self._outset = Outset()

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        if fault := _launcher_fault(config):
            raise SystemExit(f"Error: {fault}")  # Hydra turns any Exception of a callback into a warning.
        SweepCallback.search = config if search.is_search(config) else None
        if search.is_search(config):
            if fault := search.fault(config):
                raise SystemExit(f"Error: {fault}")
            if caution := search.caution(config):
                notice(caution)
            logging.getLogger("alembic").setLevel(logging.WARNING)  # Optuna's import lists its plugins.
        folder, earlier = Path(config.hydra.sweep.dir).absolute(), []
        with short_errors():
            if config.dry_run is not True:
                earlier = sweep_folder.take_turn(folder, config, self.cleanup)
                SweepCallback.folder = folder
                if config.hydra.sweeper.get("storage") and config.hydra.sweeper.get("study_name"):
                    study.go_on(config.hydra.sweeper)
            elif folder.is_dir():  # Hydra would replace the multirun.yaml of the sweep that is there.
                config.hydra.sweep.dir = self.cleanup.enter_context(TemporaryDirectory(prefix=".", dir=folder))
        self._outset = Outset(search.swept(config.hydra), earlier)
        self.cleanup.enter_context(Interrupts().listening())
        if runs_side_by_side(config.hydra):
            from cil_lightning.cli.sweeps.side_by_side import saving_workers

            self.cleanup.enter_context(saving_workers())

    def on_job_start(self, config: DictConfig, **kwargs: Any) -> None:
        """A launcher sends this object along to the job's process."""
        SweepCallback.outset = self._outset


def _launcher_fault(config: DictConfig) -> str | None:
    """Hydra builds the launcher once, so the keys that size it must be one number for the whole sweep."""
    for key in re.findall(r"\$\{((?:trainer|sweep)\.\w+)\}", OmegaConf.to_yaml(config.hydra.launcher)):
        if key in search.swept(config.hydra):
            return f"this launcher is sized once for all jobs, by {key}. Start a sweep for each value of it."
        if not (isinstance(value := OmegaConf.select(config, key), int) and value > 0):
            return f"this launcher is sized by {key}, before any job starts. Give a number in place of {value}."
    return None


def runs_side_by_side(about: Any) -> bool:
    return about.launcher._target_.endswith(".JoblibLauncher")


def sweep_locations(folder: Path) -> list[Path]:
    return [folder, *(Path(note.read_text(encoding="utf-8")) for note in sorted(folder.rglob(POINTER)))]


def parallel_jobs(jobs_per_gpu: int) -> int:
    from joblib import cpu_count

    from cil_lightning.common.gpus import usable_gpus

    return usable_gpus()[0] * jobs_per_gpu or cpu_count()


@contextmanager
def gpu_slot(folder: Path, gpus: int, jobs_per_gpu: int) -> Iterator[int]:
    """Wait for a free place and yield its GPU. Every GPU gets one job before any gets two."""
    slots = [(gpu, folder / f".gpu{gpu}-{place}.lock") for place in range(jobs_per_gpu) for gpu in range(gpus)]
    for gpu, file in cycle(slots):
        try:
            lock = FileLock(file).acquire(timeout=0)
        except Timeout:
            time.sleep(0.02)
            continue
        with lock:
            yield gpu
        return


@contextmanager
def placed(settings: Settings, folder: Path | None) -> Iterator[Settings]:
    """The settings with the GPU that this job may use, when jobs run side by side in `folder`."""
    from cil_lightning.common.gpus import usable_gpus

    jobs, trainer = settings.sweep.jobs_per_gpu, settings.trainer
    if not folder or trainer.accelerator == "cpu" or not (gpus := usable_gpus()[0]):
        # No other job shares its device, whatever a stored sweep had.
        yield settings.model_copy(update={"sweep": settings.sweep.model_copy(update={"jobs_per_gpu": 1})})
        return
    if trainer.devices != 1:
        raise UserError("This launcher gives each job one GPU. Drop trainer.devices, or use the default launcher.")
    with gpu_slot(folder, gpus, jobs) as gpu:
        yield settings.model_copy(update={"trainer": trainer.model_copy(update={"devices": [gpu]})})
