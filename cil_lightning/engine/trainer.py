"""Lightning's Trainer for one task. A finished one trains no further, so each task gets its own."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import Callback, Trainer
from lightning.pytorch.callbacks import Checkpoint, ModelSummary, ProgressBar
from lightning.pytorch.loggers import Logger
from lightning.pytorch.profilers import AdvancedProfiler, Profiler, PyTorchProfiler, SimpleProfiler
from torch.nn.attention import SDPBackend, sdpa_kernel

from cil_lightning.common.errors import notice
from cil_lightning.config.settings import Settings
from cil_lightning.engine.distributed.ranks import Ranks
from cil_lightning.engine.distributed.strategy import JoinedEnvironment, build_strategy
from cil_lightning.engine.hardware import Hardware
from cil_lightning.engine.module import IncrementalModule

PROFILERS = {"simple": SimpleProfiler, "advanced": AdvancedProfiler, "pytorch": PyTorchProfiler}


class RatesFirst(Callback):
    """Lightning calls the module's own hooks last, and callbacks would see an outdated optimiser and rates."""

    def on_train_epoch_start(self, trainer: Trainer, pl_module: Any) -> None:
        pl_module.begin_epoch()

    def on_train_batch_start(self, trainer: Trainer, pl_module: Any, *_: Any) -> None:
        pl_module.begin_batch()


def build_trainer(
    module: IncrementalModule, hardware: Hardware, ranks: Ranks, callbacks: list[Callback], logger: Logger, folder: Path
) -> Trainer:
    settings, options, device = module.learner.settings, module.options, module.learner.device
    summary = [ModelSummary(max_depth=3)] if options.enable_model_summary and ranks.rank == 0 else []
    # A count of batches runs on across epochs, as the stages' differ in length.
    by_batches = isinstance(options.val_check_interval, int)
    trainer = Trainer(
        accelerator=device.type,
        devices=[device.index] if hardware.gpus else hardware.processes,
        num_nodes=hardware.nodes,
        strategy=build_strategy(ranks, hardware, device),
        plugins=[JoinedEnvironment(ranks, hardware)],
        callbacks=[RatesFirst(), *callbacks, *summary],
        max_epochs=len(module.epochs),
        min_epochs=options.min_epochs,
        check_val_every_n_epoch=None if by_batches else options.check_val_every_n_epoch or 1,
        val_check_interval=options.val_check_interval,
        limit_val_batches=options.limit_val_batches if module.curve else 0,
        num_sanity_val_steps=options.num_sanity_val_steps,
        reload_dataloaders_every_n_epochs=1,
        use_distributed_sampler=False,
        deterministic="warn" if options.deterministic else False,
        benchmark=options.benchmark and not options.deterministic,
        detect_anomaly=options.detect_anomaly,
        profiler=_profiler(module, folder),
        # Not the run's folder itself: under SLURM, Lightning loads any hpc_ckpt file that it finds there.
        default_root_dir=folder / "logs",
        logger=logger if settings.callbacks else False,
        log_every_n_steps=options.log_every_n_steps,
        enable_checkpointing=any(isinstance(one, Checkpoint) for one in callbacks),
        enable_progress_bar=any(isinstance(one, ProgressBar) for one in callbacks),
        enable_model_summary=False,
    )
    # Before each step Lightning would broadcast a flag on the device and read it back. `Checkpoints` passes signals on.
    vars(trainer.fit_loop.epoch_loop)["_broadcast_sigterm_tensor"] = lambda: None
    return trainer


def repeatable_attention(settings: Settings, device: torch.device) -> AbstractContextManager:
    """Where torch only warns of operations that do not repeat, a GPU's fused attention keeps such a backward pass."""
    return sdpa_kernel(SDPBackend.MATH) if settings.trainer.deterministic and device.type == "cuda" else nullcontext()


def _profiler(module: IncrementalModule, folder: Path) -> Profiler | None:
    if (kind := module.options.profiler) is None:
        return None
    learner, place = module.learner, folder / "logs" / "profiles"
    if learner.process_group.rank == 0:
        notice(f"The profile of task {learner.tasks_begun} goes to {place}.")
    return PROFILERS[kind](dirpath=place, filename=f"task{learner.tasks_begun}")
