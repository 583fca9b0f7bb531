"""The task loop, which every rank runs. It goes on from whatever the run's folder holds."""

import gc
import logging
import time
import warnings
from collections.abc import Callable
from contextlib import ExitStack, suppress

from lightning.pytorch import Callback, LightningModule, Trainer

from cil_lightning.data.curriculum import Curriculum
from cil_lightning.engine.distributed.ranks import Ranks
from cil_lightning.engine.distributed.strategy import GlobalBatchNorms, JoinedEnvironment, build_strategy
from cil_lightning.engine.hardware import Hardware, set_up, uses_bfloat16
from cil_lightning.engine.module import IncrementalModule
from cil_lightning.engine.saving.checkpoints import Checkpoints
from cil_lightning.engine.saving.first_task import FirstTask, signature
from cil_lightning.engine.saving.interrupts import Interrupted, Interrupts
from cil_lightning.engine.scoring.accuracy import AccuracyMatrix
from cil_lightning.engine.scoring.diagnosis import Diagnosis
from cil_lightning.engine.scoring.scored_images import ScoredImages
from cil_lightning.engine.startup.assembly import build_learner
from cil_lightning.engine.step.capture import CudaGraphs
from cil_lightning.engine.step.compiling import should_compile
from cil_lightning.engine.tracking.loggers import RunLogger, open_logger
from cil_lightning.engine.tracking.monitor import Monitor
from cil_lightning.errors import notice
from cil_lightning.nets.precision import full_float32
from cil_lightning.reporting.summary import fresh_warning_lines, task_line
from cil_lightning.settings import Settings
from cil_lightning.store.results import tasks_done
from cil_lightning.store.run_folder import RunFolder

# Lightning's and DDP's advice on choices that this engine makes on purpose.
EXPECTED_WARNINGS = (
    ".*returned `None`, this fit will run with no optimizer",
    ".*module.s. in eval mode at the start of training",
    ".*broadcast_buffers",
    ".*GPU available but not used",
    ".*The `srun` command is available",
    ".*LeafSpec",
)


class AfterTraining(Callback):
    def __init__(self, action: Callable[[], None]) -> None:
        self.action = action

    def on_fit_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.action()


class TaskLoop:
    def __init__(
        self,
        settings: Settings,
        curriculum: Curriculum,
        folder: RunFolder,
        hardware: Hardware,
        ranks: Ranks,
        interrupts: Interrupts,
    ) -> None:
        self.settings, self.curriculum, self.folder = settings, curriculum, folder
        self.hardware, self.ranks = hardware, ranks
        self.device = hardware.device(ranks.local_rank)
        set_up(settings, hardware, self.device)
        self.learner = build_learner(settings, ranks).to(self.device)
        self.learner.network.mixed_precision = uses_bfloat16(settings.trainer.precision, self.device)
        # Capturing DDP's all-reduce is possible with NCCL but untested, so several devices run eagerly.
        captured = settings.speed.capture and self.device.type == "cuda" and ranks.size == 1
        compile_step = not settings.trainer.sync_batchnorm and should_compile(
            settings.speed.compile, self.device, self._expected_steps()
        )
        self.module = IncrementalModule(self.learner, CudaGraphs() if captured else None, compile_step)
        self.checkpoints = Checkpoints(folder, self.module, ranks, interrupts)
        self.first_task = FirstTask(folder, self.learner, ranks, signature(settings, curriculum, hardware, self.device))
        self.results = ranks.broadcast(folder.read_results() if ranks.rank == 0 else {})
        self.logger = RunLogger()
        self._seconds_saving = 0.0  # counts towards the next task, as a task's own figures are part of what is saved

    def run(self) -> None:
        if self.ranks.broadcast(self.folder.model_file.exists()):
            self.checkpoints.restore_model(self.results)
        else:
            self.learner.initialise()
        if self.ranks.rank == 0:
            self.logger = open_logger(self.settings, self.folder)
        logging.getLogger("lightning.pytorch.utilities.rank_zero").setLevel(logging.WARNING)
        logging.getLogger("lightning.pytorch.accelerators.cuda").setLevel(logging.WARNING)
        status = "failed"
        try:
            with warnings.catch_warnings(), full_float32():
                for message in EXPECTED_WARNINGS:
                    warnings.filterwarnings("ignore", message)
                for size in self.curriculum.task_sizes[tasks_done(self.results) :]:
                    self._learn_task(size)
                    if self.device.type == "cuda":
                        gc.collect()  # A finished Trainer is a cycle, which holds DDP's buckets and the last batch.
            if self.ranks.rank == 0:
                self.folder.finish(self.results)
            status = "finished"
        except Interrupted:
            status = "interrupted"
            raise
        finally:
            with suppress(OSError):
                self.logger.close(self.results | {"status": status})

    def _learn_task(self, new_classes: int) -> None:
        learner, module, checkpoints = self.learner, self.module, self.checkpoints
        with ExitStack() as claim:
            if first := learner.tasks_begun == 0:
                claim.enter_context(self.first_task.claimed())
            started = time.monotonic() - self._seconds_saving
            learner.begin_task(new_classes)
            learner.plan(self.curriculum.train[: learner.tasks_begun])
            module.schedule_task()
            if first and (trained := self.first_task.load()):
                module.epoch, (module.steps_done, checkpoints.train_seconds) = len(module.epochs), trained
            else:
                checkpoints.restore_progress()
            seconds_before = checkpoints.train_seconds

            def end_task() -> None:
                module.to(self.device)  # Lightning leaves it on the host after a fit.
                self.ranks.broadcast_module(learner.network)
                if first:
                    self.first_task.save(module.steps_done, checkpoints.train_seconds)
                    claim.close()
                learner.end_task()
                self.ranks.broadcast_module(learner)

            self._trainer(AfterTraining(end_task)).fit(module)
        self.results["train_seconds"].append(checkpoints.train_seconds)
        self.results["other_seconds"].append(time.monotonic() - started - (checkpoints.train_seconds - seconds_before))
        self.results.update(learner.cost())
        started = time.monotonic()
        checkpoints.save_model(self.results)
        self.logger.log_task(self.results, module.steps_done)
        self._seconds_saving = time.monotonic() - started
        if self.ranks.rank == 0:
            print(task_line(self.results), flush=True)
            for line in fresh_warning_lines(self.results):
                notice(line)

    def _trainer(self, after_training: Callback) -> Trainer:
        """A new one for each task, since a finished Trainer trains no further."""
        options = self.settings.trainer
        # A module from outside the package may sit out a step, and must not have to say so.
        foreign = bool(self.settings.method.targets) or self.settings.backbone.kind == "timm"
        find_unused = foreign or options.strategy == "ddp_find_unused_parameters_true"
        monitor = Monitor(self.module, self.ranks, self.logger, len(self.curriculum.task_sizes))
        scored = ScoredImages(self.learner, self.curriculum.test[: self.learner.tasks_begun])
        scoring = [AccuracyMatrix(scored, self.results), Diagnosis(scored, self.results)]
        layer_sync = [GlobalBatchNorms()] if options.sync_batchnorm and self.ranks.size > 1 else []
        return Trainer(
            accelerator=self.device.type,
            devices=[self.device.index] if self.hardware.gpus else self.hardware.processes,
            num_nodes=self.hardware.nodes,
            strategy=build_strategy(self.ranks, self.hardware, self.device, find_unused),
            plugins=[JoinedEnvironment(self.ranks, self.hardware), *layer_sync],
            callbacks=[monitor, self.checkpoints, after_training, *scoring],
            max_epochs=len(self.module.epochs) - self.module.epoch,
            reload_dataloaders_every_n_epochs=1,
            use_distributed_sampler=False,
            deterministic="warn" if options.deterministic else False,
            benchmark=options.benchmark and not options.deterministic,
            profiler=options.profiler,
            # Not the run's folder itself: under SLURM, Lightning loads any hpc_ckpt file that it finds there.
            default_root_dir=self.folder.path / "logs",
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )

    def _expected_steps(self) -> int:
        train, plugins = self.settings.train, self.learner.plugins.values()
        first, *later = map(len, self.curriculum.train)
        frozen = any("frozen_backbone" in plugin.supplies for plugin in plugins)
        later_images = 0 if frozen else sum(count + self.settings.memory.quota(1) for count in later)
        return (first * train.first_epochs + later_images * train.epochs) // train.batch_size
