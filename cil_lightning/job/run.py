"""One run from start to end: check everything, claim the folder, train here or in workers, and record how it ended."""

from contextlib import ExitStack
from pathlib import Path

from cil_lightning.common.errors import UserError
from cil_lightning.common.imports import collector_paused
from cil_lightning.config.settings import Settings
from cil_lightning.engine.distributed.placement import Placement, external_placement
from cil_lightning.engine.distributed.ranks import Ranks, join, on_first_rank
from cil_lightning.engine.hardware import Hardware, choose_hardware
from cil_lightning.engine.interrupts import OUT_OF_TIME, Interrupted, Interrupts
from cil_lightning.job import overview
from cil_lightning.job.launch import run_workers
from cil_lightning.job.opening import open_folder
from cil_lightning.job.outcome import recording_outcome
from cil_lightning.job.preparing import check_restorable, prepare
from cil_lightning.job.request import Job
from cil_lightning.scenarios.building import build_scenario
from cil_lightning.store.checkpoint_checks import load_model
from cil_lightning.store.ledgers import read_past
from cil_lightning.store.run_folder import RunFolder


def run_job(job: Job) -> RunFolder:
    """Carry out a job. Under torchrun or SLURM every rank calls this, and all use the first one's folder."""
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
    settings, scenario = prepare(job, job.settings, hardware, local and job.needs_weights)
    if job.parent:
        check_restorable(load_model(job.parent, job.parent.read_settings()), settings, scenario)
    return overview.dry_run_text(settings, scenario)


def _carry_out(job: Job, settings: Settings, hardware: Hardware, ranks: Ranks, interrupts: Interrupts) -> None:
    with ExitStack() as stack:
        with on_first_rank(ranks):
            if ranks.rank == 0:
                scenario = open_folder(job, settings, hardware, stack)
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
