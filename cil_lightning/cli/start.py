"""From a composed configuration to a run's folder, for the command and for Python alike."""

import shlex
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from cil_lightning.cli import requeue
from cil_lightning.cli.compose import arguments
from cil_lightning.cli.compose.resolve import resolve
from cil_lightning.cli.locating import Places, locate
from cil_lightning.cli.sweeps import sweep
from cil_lightning.cli.sweeps.objective import check_objective, objective_in
from cil_lightning.common.errors import UserError, notice
from cil_lightning.common.imports import collector_paused
from cil_lightning.config.files import added_folders
from cil_lightning.config.keys import under, without_secret
from cil_lightning.config.settings import Settings
from cil_lightning.job.request import Job
from cil_lightning.reporting.summary import run_summary
from cil_lightning.store.run_folder import RunFolder

OmegaConf.register_new_resolver("parallel_jobs", sweep.parallel_jobs, replace=True)


def start(
    config: DictConfig, about: Any, own_folder: Path, overrides: list[str] | None = None
) -> tuple[RunFolder, float | None]:
    """`about` is Hydra's own section. Returns the folder and, if the run has finished, a sweep's objective."""
    overrides = overrides or list(about.overrides.task)
    values = cast(dict[str, Any], OmegaConf.to_container(config, resolve=True, throw_on_missing=True))
    sweep_folder = Path(about.runtime.cwd, about.sweep.dir) if about.mode == RunMode.MULTIRUN else None
    asked = _settings(values, overrides, about, sweep_folder)
    _check_command(values, asked)
    places = Places(own_folder, sweep_folder, [overrides, about.job.get("num")])
    with ExitStack() as held:
        job = replace(locate(values, asked, places, held), command=_command(overrides, asked))
        if values["dry_run"]:
            from cil_lightning.job.run import dry_run_job

            print(dry_run_job(job))
            return job.folder, None
        if sweep_folder and not job.folder.path.is_relative_to(sweep_folder):
            own_folder.mkdir(parents=True, exist_ok=True)
            (own_folder / sweep.POINTER).write_text(str(job.folder.path), encoding="utf-8")
        return _execute(job, sweep_folder if sweep.runs_side_by_side(about) else None)


def _check_command(values: dict[str, Any], asked: Settings) -> None:
    if asked.sweep.seeds:
        raise UserError("sweep.seeds is for a sweep, with -m. A single run takes seed=.")
    if not isinstance(values["dry_run"], bool):
        raise UserError(f"dry_run={values['dry_run']} is neither true nor false.")
    if len(sources := [key for key in ("resume", "extend", "first_task") if values[key] is not None]) > 1:
        raise UserError(f"{' and '.join(sources)} cannot be combined. Give one of them.")
    check_objective(asked)
    if asked.logger.kind == "wandb":
        with collector_paused():
            from cil_lightning.engine.tracking.wandb_logger import check_names
        check_names(asked.logger)


def _execute(job: Job, shared_gpus: Path | None) -> tuple[RunFolder, float | None]:
    """`shared_gpus` is the folder in which jobs that run side by side take their GPUs."""
    folder = job.folder
    if job.resume and folder.has_finished():
        notice(f"{folder.path} has already finished.")
    else:
        with collector_paused():
            from cil_lightning.job.run import run_job
        with sweep.placed(job.settings, shared_gpus) as settings:
            folder = run_job(replace(job, settings=settings))
        if folder.read_results()["status"] == "interrupted":  # by trainer.max_time
            return folder, None
    results = folder.read_finished_results()
    if requeue.is_first_rank():
        print(run_summary(results, folder.read_settings()), flush=True)
    return folder, objective_in(results, job.settings.sweep.objective)


def _settings(values: dict[str, Any], overrides: list[str], about: Any, sweep_folder: Path | None) -> Settings:
    choices = {group: name for group, name in about.runtime.choices.items() if group in arguments.GROUPS and name}
    choices |= arguments.listed_choices(overrides)
    keys = arguments.override_keys(overrides)
    origin = {"choices": choices | {"method": values["method"]["name"]}, "code_dirs": added_folders(about)}
    settings = resolve(values, keys, origin, arguments.inner_keys(overrides))
    if sweep_folder is None:
        return settings
    if "method" in sweep.SweepCallback.outset.swept_keys and settings.split.base == "all" != values["split"]["base"]:
        settings.split.base = None  # The methods' rows then share a table.
    if settings.sweep.share_first_task:
        settings.origin.shared_first_tasks = str(sweep_folder / ".first_tasks")
        Path(settings.origin.shared_first_tasks).mkdir(parents=True, exist_ok=True)
    # The name is uploaded, and another logger's arguments may hold a password.
    swept = {key for key in sweep.SweepCallback.outset.swept_keys - {"method"} if not under(key, ("loggers", "logger"))}
    varied = [override for override, key in zip(overrides, keys, strict=True) if key in swept]
    settings.logger.name = settings.logger.name or " ".join([settings.method.name, *varied])
    settings.logger.group = settings.logger.group or "/".join(sweep_folder.parts[-2:])
    return settings


def _command(overrides: list[str], settings: Settings) -> str:
    """The command that repeats this one job."""
    added = [part for folder in settings.origin.code_dirs for part in ("--config-dir", folder)]
    return shlex.join(["python", "-m", "cil_lightning", *added, *map(without_secret, overrides)])
