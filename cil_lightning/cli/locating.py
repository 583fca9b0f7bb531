"""Decides in which folder a command's run takes place, and whether it goes on from one that is there."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cil_lightning.cli import requeue
from cil_lightning.cli.compose.arguments import GROUPS
from cil_lightning.cli.compose.stored import extended_settings, resumed_settings
from cil_lightning.cli.sweeps import top_up
from cil_lightning.cli.sweeps.sweep import SweepCallback
from cil_lightning.cli.sweeps.sweep_folder import free_folder
from cil_lightning.common.errors import UserError
from cil_lightning.config.settings import Settings
from cil_lightning.job.request import Job
from cil_lightning.store.run_folder import RunFolder


@dataclass(frozen=True)
class Places:
    """Where Hydra has put a job."""

    own_folder: Path
    sweep_folder: Path | None
    identity: object  # the same for a job that a scheduler starts again


def locate(values: dict[str, Any], asked: Settings, places: Places, held: ExitStack) -> Job:
    """`values` are the composed keys. A sweep's folder for the job stays reserved as long as `held` is open."""
    resumed, parent, first_task = (
        None if values[key] is None else RunFolder(str(values[key])) for key in ("resume", "extend", "first_task")
    )
    folder, trusted = RunFolder(str(values["output_dir"] or places.own_folder)), values["trust_code"] is True
    if resumed:
        if values["output_dir"] and folder.path != resumed.path:
            raise UserError("resume= goes on in the run's own folder. Drop output_dir, or move the folder first.")
        return Job(resumed_settings(resumed, asked, trusted), resumed, resume=True)
    if earlier := requeue.previous_attempt(places.identity):
        return Job(earlier.read_settings(), earlier, resume=True)
    settings = extended_settings(parent, asked, trusted) if parent else asked
    job = Job(settings, folder, parent=parent, first_task=first_task)
    if values["dry_run"]:
        return job
    if places.sweep_folder:
        job = _within_sweep(job, bool(values["output_dir"]), places.sweep_folder, held)
    requeue.remember(places.identity, job.folder)
    return job


def _within_sweep(job: Job, folder_is_named: bool, sweep_folder: Path, held: ExitStack) -> Job:
    outset = SweepCallback.outset
    varied = outset.swept_keys - set(GROUPS)
    candidates = [job.folder] if folder_is_named else list(map(RunFolder, outset.earlier_runs))
    if same := top_up.same_job(list(filter(RunFolder.holds_run, candidates)), job.settings, job.parent, varied):
        return Job(top_up.resumed_by_sweep(same, job.settings), same, resume=True)
    return (
        job if folder_is_named else replace(job, folder=held.enter_context(free_folder(sweep_folder, job.folder.path)))
    )
