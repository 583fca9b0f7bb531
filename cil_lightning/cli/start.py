"""From a composed configuration to a run's folder, for the command and for Python alike."""

import shlex
from contextlib import ExitStack
from pathlib import Path
from typing import Any, cast

from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from cil_lightning.cli import requeue
from cil_lightning.cli.compose import arguments
from cil_lightning.cli.compose.resolve import resolve
from cil_lightning.cli.compose.stored import extended_settings, resumed_settings
from cil_lightning.cli.sweeps import sweep, top_up
from cil_lightning.cli.sweeps.sweep_folder import free_folder
from cil_lightning.common.errors import UserError, notice
from cil_lightning.common.imports import collector_paused
from cil_lightning.config.keys import under, without_secret
from cil_lightning.config.settings import Settings
from cil_lightning.reporting.summary import run_summary
from cil_lightning.store.run_folder import RunFolder

OmegaConf.register_new_resolver("parallel_jobs", sweep.parallel_jobs, replace=True)


def start(
    config: DictConfig, about: Any, own_folder: Path, overrides: list[str] | None = None
) -> tuple[RunFolder, float | None]:
    """`about` is Hydra's own section. Returns the folder and, if the run has finished, a sweep's objective."""
    with ExitStack() as held:
        return _start(config, about, own_folder, overrides or list(about.overrides.task), held)


def _start(
    config: DictConfig, about: Any, own_folder: Path, overrides: list[str], held: ExitStack
) -> tuple[RunFolder, float | None]:
    values = cast(dict[str, Any], OmegaConf.to_container(config, resolve=True, throw_on_missing=True))
    sweep_folder = Path(about.runtime.cwd, about.sweep.dir) if about.mode == RunMode.MULTIRUN else None
    asked = _settings(values, overrides, about, sweep_folder)
    if asked.sweep.seeds:
        raise UserError("sweep.seeds is for a sweep, with -m. A single run takes seed=.")
    if asked.logger.kind == "wandb":
        with collector_paused():
            from cil_lightning.engine.tracking.wandb_logger import check_names

        check_names(asked.logger)
    stored = {key: RunFolder(str(values[key])) for key in ("resume", "extend", "first_task") if values[key] is not None}
    if len(stored) > 1:
        raise UserError(f"{' and '.join(stored)} cannot be combined. Give one of them.")
    folder = RunFolder(str(values["output_dir"] or own_folder))
    trusted, identity = values["trust_code"] is True, [overrides, about.job.get("num")]
    if not isinstance(dry_run := values["dry_run"], bool):
        raise UserError(f"dry_run={dry_run} is neither true nor false.")

    if "resume" in stored:
        if values["output_dir"] and folder.path != stored["resume"].path:
            raise UserError("resume= goes on in the run's own folder. Drop output_dir, or move the folder first.")
        folder, settings = stored["resume"], resumed_settings(stored["resume"], asked, trusted)
    elif earlier := requeue.previous_attempt(identity):
        folder, settings, stored = earlier, earlier.read_settings(), {"resume": earlier}
    else:
        settings = extended_settings(stored["extend"], asked, trusted) if "extend" in stored else asked
        if sweep_folder and not dry_run:
            outset, named = sweep.SweepCallback.outset, bool(values["output_dir"])
            others = [folder] * folder.holds_run() if named else list(map(RunFolder, outset.earlier_runs))
            varied = outset.swept_keys - set(arguments.GROUPS)
            if same := top_up.same_job(others, settings, stored.get("extend"), varied):
                folder, settings, stored = same, top_up.resumed_by_sweep(same, settings), {"resume": same}
            elif not named:
                folder = held.enter_context(free_folder(sweep_folder, own_folder))
        if not dry_run:
            requeue.remember(identity, folder)
    if dry_run:
        from cil_lightning.job.run import Job, dry_run_job

        print(
            dry_run_job(Job(settings, folder, "", "resume" in stored, stored.get("extend"), stored.get("first_task")))
        )
        return folder, None
    if sweep_folder and not folder.path.is_relative_to(sweep_folder):
        own_folder.mkdir(parents=True, exist_ok=True)
        (own_folder / sweep.POINTER).write_text(str(folder.path), encoding="utf-8")

    if "resume" in stored and folder.has_finished():
        notice(f"{folder.path} has already finished.")
    else:
        with collector_paused():
            from cil_lightning.job.run import Job, run_job

        with sweep.placed(settings, sweep_folder if sweep.runs_side_by_side(about) else None) as settings:
            command = _command(overrides, asked)
            job = Job(settings, folder, command, "resume" in stored, stored.get("extend"), stored.get("first_task"))
            folder = run_job(job)
        if folder.read_results()["status"] == "interrupted":  # by trainer.max_time
            return folder, None
    results = folder.read_finished_results()
    if requeue.is_first_rank():
        print(run_summary(results, settings), flush=True)
    return folder, results["classifiers"][results["headline"]][settings.sweep.objective]


def _settings(values: dict[str, Any], overrides: list[str], about: Any, sweep_folder: Path | None) -> Settings:
    added = [source.path for source in about.runtime.config_sources if source.provider.endswith("command-line")]
    choices = {group: name for group, name in about.runtime.choices.items() if group in arguments.GROUPS and name}
    keys = arguments.override_keys(overrides)
    origin = {"choices": choices | {"method": values["method"]["name"]}, "code_dirs": added}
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
