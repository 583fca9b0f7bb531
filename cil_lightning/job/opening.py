"""Claims a run's folder and writes its first files. From there on a new, a resumed and an extended run are alike."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cil_lightning.common.errors import UserError, notice
from cil_lightning.config.settings import Settings
from cil_lightning.config.traits import Trait
from cil_lightning.data.pictures.files import find_pictures
from cil_lightning.engine.hardware import Hardware
from cil_lightning.engine.saving import first_task
from cil_lightning.job import overview, provenance
from cil_lightning.job.preparing import check_restorable, prepare
from cil_lightning.job.request import Job
from cil_lightning.learner.build import needs_of
from cil_lightning.scenarios.description import described
from cil_lightning.scenarios.scenario import Scenario
from cil_lightning.store import trust
from cil_lightning.store.checkpoint_checks import check_training, load_model, load_progress, run_stamp
from cil_lightning.store.ledgers import write_ledger
from cil_lightning.store.model_files import save_model
from cil_lightning.store.results import add_data_warnings, new_results
from cil_lightning.store.run_folder import RunFolder


@dataclass
class Opened:
    """What a run's folder is about to hold."""

    settings: Settings
    scenario: Scenario
    record: dict[str, Any]  # provenance.json
    model: dict[str, Any] | None  # of the tasks that have finished


def open_folder(job: Job, settings: Settings, hardware: Hardware, held: ExitStack) -> Scenario:
    """Nothing is written until every check has passed. The folder stays locked as long as `held` is open."""
    opened = (_open_resumed if job.resume else _open_new)(job, settings, hardware, held)
    for line in filter(
        None, [hardware.notice, *overview.data_lines(opened.scenario), f"Run folder: {job.folder.path}"]
    ):
        notice(line)
    return opened.scenario


def _open_new(job: Job, settings: Settings, hardware: Hardware, held: ExitStack) -> Opened:
    folder = job.folder
    _refuse_occupied(job)
    settings, scenario = prepare(job, settings, hardware, job.needs_weights)
    parent = provenance.lineage(job.parent, folder) if job.parent else None
    record = provenance.new_record(provenance.session(job.command, settings, hardware), scenario, parent)
    opened = Opened(settings, scenario, record, _checked_model(job.parent, settings, scenario) if job.parent else None)
    held.enter_context(folder.locked())
    _refuse_occupied(job)  # Another process may have come first.
    with folder.starting():
        if opened.model:
            save_model(folder, settings, opened.model | run_stamp(record["run_id"], settings), finished=False)
        if job.first_task:
            first_task.copy(job.first_task.first_task_file, folder.first_task_file)
        _write(folder, opened)
    return opened


def _open_resumed(job: Job, settings: Settings, hardware: Hardware, held: ExitStack) -> Opened:
    folder = job.folder
    held.enter_context(folder.locked())
    settings, scenario = prepare(job, settings, hardware, job.needs_weights)
    opened = Opened(settings, scenario, folder.read_whole_provenance(), None)
    if opened.record["data_fingerprint"] != scenario.fingerprint:
        raise UserError(
            f"The data in {settings.dataset.root} has changed since {folder.path} began: images or classes were "
            "added, removed or altered. Restore it, point dataset.root at a copy, or start a new run."
        )
    if opened.record["assignment"] != scenario.assignment:
        raise UserError(
            f"The split now gives the tasks other images than when {folder.path} began. Restore its code or its lists, "
            "or start a new run."
        )
    opened.record["resumed"].append(provenance.session(job.command, settings, hardware))
    if folder.model_file.exists() or (folder.results_file.exists() and folder.read_results().get("test_counts")):
        opened.model = _checked_model(folder, settings, scenario)
        check_training(opened.model, folder.model_file, settings)
    elif folder.first_task_file.exists():
        first_task.check_own(folder, first_task.signature(settings, scenario, hardware, hardware.device(0)))
    if folder.progress_file.exists():
        load_progress(folder, settings)
    _write(folder, opened)
    return opened


def _checked_model(source: RunFolder, settings: Settings, scenario: Scenario) -> dict[str, Any]:
    stored = load_model(source, source.read_settings())
    if stored["class_names"] != scenario.class_names[: len(stored["class_names"])]:
        raise UserError(f"The classes of {source.model_file} are not those that {source.config_file} gives.")
    check_restorable(stored, settings, scenario)
    return stored


def _write(folder: RunFolder, opened: Opened) -> None:
    settings, scenario = opened.settings, opened.scenario
    if not folder.ledger_file.exists():
        ledger = scenario.as_ledger(settings.confidence.calibration == "cross_validation")
        write_ledger(folder, opened.record["run_id"], ledger, scenario.past)
    folder.write_provenance(opened.record)
    folder.write_settings(settings)
    trust.claim(folder, settings)
    reads_old_data = Trait.OLD_DATA in needs_of(settings)
    results = new_results(settings, described(scenario, settings), reads_old_data)
    results |= opened.model["measured"] if opened.model else {}
    add_data_warnings(results, scenario.warnings)
    folder.write_results(results)


def _refuse_occupied(job: Job) -> None:
    folder, root = job.folder.path, job.settings.dataset.root
    job.folder.refuse_occupied("Choose another output_dir, or go on with a run by resume=.")
    among_data = root and folder.is_dir() and folder.resolve().is_relative_to(Path(root).resolve())
    if among_data and (picture := next(find_pictures(folder), None)):
        raise UserError(
            f"A run's folder is never read as data, but {folder} holds {picture}. Choose another output_dir."
        )
