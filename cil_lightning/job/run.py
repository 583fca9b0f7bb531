"""One run from start to end: check everything, claim the folder, train here or in workers, and record how it ended."""

import uuid
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cil_lightning.common.errors import UserError, notice
from cil_lightning.common.imports import collector_paused
from cil_lightning.config.settings import Settings
from cil_lightning.data.images import as_integers
from cil_lightning.data.pictures.files import find_pictures
from cil_lightning.engine.distributed.placement import Placement, external_placement
from cil_lightning.engine.distributed.ranks import Ranks, join, on_first_rank
from cil_lightning.engine.hardware import Hardware, choose_hardware
from cil_lightning.engine.interrupts import OUT_OF_TIME, Interrupted, Interrupts
from cil_lightning.engine.saving import first_task
from cil_lightning.job import memory_estimate, overview, provenance, upkeep_checks
from cil_lightning.job.adapting import adapted
from cil_lightning.job.checks import complete, refuse_empty_figures
from cil_lightning.job.launch import run_workers
from cil_lightning.job.limits import check_limits
from cil_lightning.job.outcome import recording_outcome
from cil_lightning.learner.build import build_classifiers, build_learner, build_network, build_plugins
from cil_lightning.learner.forgetting import forget
from cil_lightning.learner.snapshots import restore
from cil_lightning.ops.process_group import ProcessGroup
from cil_lightning.scenarios.scenario import Scenario, build_scenario
from cil_lightning.store import trust
from cil_lightning.store.checkpoint_checks import check_training, load_model, load_progress, run_stamp
from cil_lightning.store.ledgers import past_of_extension, read_past, write_ledger
from cil_lightning.store.model_files import save_model
from cil_lightning.store.results import add_data_warnings, new_results
from cil_lightning.store.run_folder import RunFolder


@dataclass
class Job:
    settings: Settings
    folder: RunFolder
    command: str
    resume: bool = False
    parent: RunFolder | None = None  # the run that this one extends
    first_task: RunFolder | None = None


def run_job(job: Job) -> RunFolder:
    """Under torchrun or SLURM every rank calls this, and all use the first one's folder."""
    placement = external_placement()
    settings = _fit_launcher(job.settings, placement)
    hardware = choose_hardware(settings, placement is not None)
    ranks, interrupts = join(placement, bool(hardware.gpus)), Interrupts()
    try:
        _carry_out(job, settings, hardware, ranks, interrupts)
    except Interrupted as stop:
        if stop.number == OUT_OF_TIME:
            ranks.barrier()
            return job.folder
        if interrupts.pass_on_warning() and ranks.rank:
            # A failing exit could make the scheduler kill the first rank before it has requeued the job.
            raise SystemExit(0) from None
        raise
    ranks.barrier()  # The results are final before any rank reads them.
    return job.folder


def dry_run_job(job: Job) -> str:
    """Make a run's checks, and say what it would do."""
    hardware, backbone = choose_hardware(job.settings), job.settings.backbone
    # It checks the user's own weights, but downloads none.
    local = bool(backbone.weights_digest) or (backbone.kind == "hf" and Path(str(backbone.name)).is_dir())
    settings, scenario = _prepare(job, job.settings, hardware, local and _needs_weights(job))
    if job.parent:
        _check_restorable(load_model(job.parent, job.parent.read_settings()), settings, scenario)
    return overview.dry_run_text(settings, scenario)


def _carry_out(job: Job, settings: Settings, hardware: Hardware, ranks: Ranks, interrupts: Interrupts) -> None:
    with ExitStack() as stack:
        with on_first_rank(ranks):
            if ranks.rank == 0:
                scenario = _open(job, settings, hardware, stack)
        job.folder = RunFolder(ranks.broadcast_object(str(job.folder.path)))
        settings = job.folder.read_settings()
        with interrupts.listening(), recording_outcome(job.folder, settings, ranks, interrupts):
            if ranks.world_size < hardware.processes:
                run_workers(job.folder, hardware, interrupts)
            else:
                with collector_paused():
                    from cil_lightning.engine.loop import TaskLoop

                if ranks.rank:
                    scenario = build_scenario(settings, read_past(job.folder, settings))
                TaskLoop(settings, scenario, job.folder, hardware, ranks, interrupts).run()


def _fit_launcher(settings: Settings, placement: Placement | None) -> Settings:
    trainer = settings.trainer
    if placement is None:
        if trainer.num_nodes > 1:
            raise UserError("trainer.num_nodes above 1 needs torchrun or SLURM's srun to start the processes.")
        return settings
    if trainer.num_nodes == 1:
        trainer = trainer.model_copy(update={"num_nodes": placement.nodes})
    if trainer.devices in (1, "auto", -1) and placement.size % trainer.num_nodes == 0:
        trainer = trainer.model_copy(update={"devices": placement.size // trainer.num_nodes})
    devices = len(trainer.devices) if isinstance(trainer.devices, list) else trainer.devices
    if devices != placement.size / trainer.num_nodes:
        raise UserError(
            f"The launcher started {placement.size} processes, but trainer.devices={trainer.devices} and "
            f"trainer.num_nodes={trainer.num_nodes}. Make their product match."
        )
    return settings.model_copy(update={"trainer": trainer})


def _open(job: Job, settings: Settings, hardware: Hardware, stack: ExitStack) -> Scenario:
    """Nothing is written until every check has passed."""
    folder = job.folder
    if job.resume:
        stack.enter_context(folder.locked())
    _refuse_occupied(job)
    settings, scenario = _prepare(job, settings, hardware, _needs_weights(job))
    session = provenance.session(job.command, settings, hardware)
    results = new_results(settings, scenario.class_order, scenario.class_names, scenario.task_sizes)
    if job.resume:
        record = folder.read_whole_provenance()
        if record["data_fingerprint"] != scenario.fingerprint:
            raise UserError(
                f"The data in {settings.dataset.root} has changed since {folder.path} began: images or classes were "
                "added, removed or altered. Restore it, point dataset.root at a copy, or start a new run."
            )
        record["resumed"].append(session)
    else:
        record = {"run_id": uuid.uuid4().hex[:16], **session, "data_fingerprint": scenario.fingerprint, "resumed": []}
        if job.parent:
            record["parent"] = provenance.lineage(job.parent, folder)
    if source := folder if job.resume else job.parent:
        if source.model_file.exists() or job.parent or _claims_tasks(folder):
            stored = load_model(source, source.read_settings())
            if stored["class_names"] != scenario.class_names[: len(stored["class_names"])]:
                raise UserError(f"The classes of {source.model_file} are not those that {source.config_file} gives.")
            if job.resume and stored.get("run_id") == record["run_id"]:
                check_training(stored, folder.model_file, settings)
            _check_restorable(stored, settings, scenario)
            results |= stored["measured"]
        elif folder.first_task_file.exists():
            first_task.check_own(folder, first_task.signature(settings, scenario, hardware, hardware.device(0)))
        if job.resume and folder.progress_file.exists():
            load_progress(folder, settings)
    add_data_warnings(results, scenario.warnings)

    if not job.resume:
        stack.enter_context(folder.locked())
        _refuse_occupied(job)
    with nullcontext() if job.resume else folder.starting():
        if job.parent:
            save_model(folder, settings, stored | run_stamp(record["run_id"], settings), finished=False)
        if job.first_task:
            first_task.copy(job.first_task.first_task_file, folder.first_task_file)
        if not folder.ledger_file.exists():
            ledger = scenario.as_ledger(settings.confidence.calibration == "cross_validation")
            write_ledger(folder, record["run_id"], ledger, scenario.past)
        folder.write_provenance(record)
        folder.write_settings(settings)
        trust.claim(folder, settings)
        folder.write_results(results)
    for line in filter(None, [hardware.notice, *overview.data_lines(scenario), f"Run folder: {folder.path}"]):
        notice(line)
    return scenario


def _needs_weights(job: Job) -> bool:
    return not (job.parent or (job.resume and job.folder.model_file.exists()))


def _prepare(job: Job, settings: Settings, hardware: Hardware, needs_weights: bool) -> tuple[Settings, Scenario]:
    _check_trainer(job, settings, hardware)
    if not job.resume:
        check_limits(settings)
        settings = upkeep_checks.before_the_data(settings, job.first_task)
    past = read_past(job.folder, settings) if job.resume else past_of_extension(job.parent)
    scenario = build_scenario(settings, past)
    network = build_network(settings, needs_weights)  # This downloads pretrained weights, once for all ranks.
    begun = job.resume or job.parent is not None
    settings, changes = (settings, {}) if begun else adapted(settings, scenario, network)
    if told := " ".join(f"{key}={value:g}" for key, value in changes.items()):
        scenario.notices.append(f"Adapted to this backbone and number of steps: {told}. (adapt=false turns it off.)")
    settings = complete(settings, scenario, network, begun)
    settings = upkeep_checks.with_calibration(settings, scenario)
    upkeep_checks.refuse_known_classes(settings, scenario, build_plugins(settings), build_classifiers(settings))
    if not job.resume:
        refuse_empty_figures(settings, scenario)
    counts = scenario.training_counts
    memory_estimate.check_fit(settings, scenario.task_sizes, counts, memory_estimate.measure(network), hardware)
    if job.first_task:
        wanted = first_task.signature(settings, scenario, hardware, hardware.device(0))
        first_task.check_source(job.first_task, wanted)
    return settings, scenario


def _check_restorable(stored: dict[str, Any], settings: Settings, scenario: Scenario) -> None:
    state, tasks = stored["learner"], len(stored["measured"]["test_counts"])
    if "reservoir" in state and (size := len(state["reservoir"]["labels"]) - 1) != settings.memory.size:
        raise UserError(f"A reservoir keeps the size that it began with. Set memory.size={size}.")
    beginning, refits = tasks == settings.inherited_tasks, False
    # A user's code may have changed, and an early run's parts stored less. The folder must then stay as it is.
    if settings.learner_targets or scenario.revisited or len(scenario.withdrawn):
        restore(learner := build_learner(settings, ProcessGroup()), state, stored["task_sizes"], tasks)
        upkeep_checks.refuse_known_classes(settings, scenario, learner.plugins, learner.classifiers)
        refits = learner.refits_exactly and settings.confidence.calibration == "cross_validation"
        if beginning and len(scenario.withdrawn):
            forget(learner, as_integers(scenario.withdrawn), scenario.class_names)
    if beginning:
        upkeep_checks.refuse_empty_delivery(settings, scenario, refits)


def _claims_tasks(folder: RunFolder) -> bool:
    return folder.results_file.exists() and bool(folder.read_results().get("test_counts"))


def _refuse_occupied(job: Job) -> None:
    if job.resume:
        return
    folder, root = job.folder.path, job.settings.dataset.root
    job.folder.refuse_occupied("Choose another output_dir, or go on with a run by resume=.")
    among_data = root and folder.is_dir() and folder.resolve().is_relative_to(Path(root).resolve())
    if among_data and (picture := next(find_pictures(folder), None)):
        raise UserError(
            f"A run's folder is never read as data, but {folder} holds {picture}. Choose another output_dir."
        )


def _check_trainer(job: Job, settings: Settings, hardware: Hardware) -> None:
    if settings.trainer.draws_curve and not settings.split.validation:
        raise UserError(
            "A curve would be drawn on the test set. Hold out training images for it with split.validation=0.1."
        )
    local = [target for target in settings.targets if target.startswith("__main__")]
    if local and hardware.processes > 1 and not external_placement():
        raise UserError(f"The other devices' processes cannot import {local[0]}. Move it to a file of its own.")
    if settings.callbacks or settings.loggers:
        from cil_lightning.engine.tracking.callbacks import UsersCallbacks
        from cil_lightning.engine.tracking.loggers import users_loggers

        UsersCallbacks(settings)
        users_loggers(settings, job.folder)
