"""The task loop, which every rank runs. It goes on from whatever the run's folder holds."""

import gc
import logging
import time
import warnings
from collections.abc import Callable
from contextlib import ExitStack, suppress

import torch
from lightning.pytorch import Callback, LightningModule, Trainer

from cil_lightning.common.errors import notice
from cil_lightning.config.factories import admit_code
from cil_lightning.config.settings import Settings
from cil_lightning.core.plugin import demands
from cil_lightning.data.cache import cache_folder
from cil_lightning.data.images import as_integers
from cil_lightning.data.own_transform import own_transform
from cil_lightning.engine.compute import PeakMemory, flops_an_image
from cil_lightning.engine.distributed.ranks import Ranks
from cil_lightning.engine.hardware import HALF_TYPES, Hardware, precision_of, set_up
from cil_lightning.engine.interrupts import Interrupted, Interrupts
from cil_lightning.engine.module import IncrementalModule
from cil_lightning.engine.saving.checkpoints import Checkpoints
from cil_lightning.engine.saving.first_task import FirstTask, signature
from cil_lightning.engine.scoring.accuracy import AccuracyMatrix
from cil_lightning.engine.scoring.anytime import AnytimeAccuracy
from cil_lightning.engine.scoring.diagnosis import Diagnosis
from cil_lightning.engine.scoring.scored_images import ScoredImages
from cil_lightning.engine.step.capture import graphs_for
from cil_lightning.engine.step.compiling import repeatable_backward, should_compile
from cil_lightning.engine.tracking.callbacks import WITHIN_A_STEP, UsersCallbacks
from cil_lightning.engine.tracking.loggers import Loggers
from cil_lightning.engine.tracking.monitor import Monitor
from cil_lightning.engine.trainer import build_trainer, repeatable_attention
from cil_lightning.engine.validation_curve import Curve
from cil_lightning.learner.build import build_learner, trains_backbone
from cil_lightning.learner.confidence import calibrate, keep_held_out
from cil_lightning.learner.cost import cost
from cil_lightning.learner.forgetting import forget
from cil_lightning.learner.naming import sentences_of_new_classes
from cil_lightning.nets.precision import full_float32
from cil_lightning.nets.work import counting_passes
from cil_lightning.reporting.summary import fresh_warning_lines, task_line
from cil_lightning.scenarios.ledger import Role
from cil_lightning.scenarios.scenario import Scenario
from cil_lightning.store.results import record_values, tasks_done
from cil_lightning.store.run_folder import RunFolder

# Lightning's advice on choices that this engine makes on purpose.
EXPECTED_WARNINGS = (
    ".*returned `None`, this fit will run with no optimizer",
    ".*module.s. in eval mode at the start of training",
    ".*GPU available but not used",
    ".*The `srun` command is available",
    ".*LeafSpec",
    ".*smaller than the logging interval",
    "Checkpoint directory .* is not empty",
    "To copy construct from a tensor",  # LearningRateMonitor, as the rates are tensors
)
QUIET_LOGGERS = ("lightning.pytorch.utilities.rank_zero", "lightning.pytorch.accelerators.cuda")


class AtTheEnd(Callback):
    """Calls one function when a task's steps end, and another when its fit does."""

    def __init__(self, of_steps: Callable[[], None], of_fit: Callable[[], None]) -> None:
        self.of_steps, self.of_fit = of_steps, of_fit

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.of_steps()

    def on_fit_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.of_fit()


class TaskLoop:
    """Learns, scores and saves the tasks that a run has left, one fit each."""

    def __init__(
        self,
        settings: Settings,
        scenario: Scenario,
        folder: RunFolder,
        hardware: Hardware,
        ranks: Ranks,
        interrupts: Interrupts,
    ) -> None:
        self.settings, self.scenario, self.folder = settings, scenario, folder
        self.hardware, self.ranks = hardware, ranks
        self.device = hardware.device(ranks.local_rank)
        set_up(settings, hardware, self.device)
        self.learner = build_learner(settings, ranks).to(self.device)
        admit_code(settings)
        self.learner.augmentation.own = own_transform(settings.dataset, settings.origin.code_dirs)
        self.learner.network.autocast_to = HALF_TYPES.get(precision_of(settings, self.device))
        self.learner.extractor.in_bfloat16 = settings.feature_precision == "bfloat16"
        self.learner.name_classes(scenario.class_names, sentences_of_new_classes(settings, scenario))
        plugins = self.learner.plugins.values()
        if settings.backbone.pretrained and not trains_backbone(plugins, settings, scenario.task_sizes):
            self.learner.extractor.cache_folder = cache_folder(settings.cache_dir) / "features"
        compile_step = not settings.trainer.sync_batchnorm and should_compile(
            settings.speed.compile, self.device, self._expected_steps()
        )
        self.module = module = IncrementalModule(self.learner, graphs_for(settings, self.device, ranks), compile_step)
        self.callbacks = UsersCallbacks(settings)
        module.announces = self.callbacks.override(*WITHIN_A_STEP)
        self.checkpoints = Checkpoints(folder, module, ranks, interrupts, self.callbacks)
        self.first_task = FirstTask(folder, self.learner, ranks, signature(settings, scenario, hardware, self.device))
        self.results = ranks.broadcast_object(folder.read_results() if ranks.rank == 0 else {})
        self.loggers = Loggers(folder, lambda: module.steps_done)
        self._seconds_saving = 0.0  # counts towards the next task, as a task's own figures are part of what is saved

    def run(self) -> None:
        if self.ranks.broadcast_object(self.folder.model_file.exists()):
            self.checkpoints.restore_model(self.results)
            if len(self.scenario.withdrawn) and tasks_done(self.results) == self.settings.inherited_tasks:
                forget(self.learner, as_integers(self.scenario.withdrawn), self.scenario.class_names)
        else:
            self.learner.initialise()
        if self.ranks.rank == 0:
            self.loggers.open(self.settings)
        for name in QUIET_LOGGERS:
            logging.getLogger(name).setLevel(logging.WARNING)
        gc.collect()  # What a sweep's earlier jobs have left would count towards this run's peak memory.
        status = "failed"
        try:
            with (
                warnings.catch_warnings(),
                full_float32(),
                repeatable_attention(self.settings, self.device),
                repeatable_backward(self.learner.network.autocast_to),
            ):
                for message in EXPECTED_WARNINGS:
                    warnings.filterwarnings("ignore", message)
                for learned in range(len(self.scenario.task_sizes) - tasks_done(self.results)):
                    if learned:
                        self.checkpoints.stop_if_late()
                    self._learn_task()
                    if self.device.type != "cpu":
                        gc.collect()  # A finished Trainer is a cycle, which holds the last batch.
            if self.ranks.rank == 0:
                self.folder.finish(self.results)
            status = "finished"
        except Interrupted:
            status = "interrupted"
            raise
        finally:
            self.module.free_graph()
            with suppress(OSError):
                self.loggers.close(self.results | {"status": status})

    def _learn_task(self) -> None:
        learner, module, checkpoints = self.learner, self.module, self.checkpoints
        with ExitStack() as claim:
            if first := learner.tasks_begun == 0:
                claim.enter_context(self.first_task.claimed())
                self.ranks.barrier()  # The others wait for that claim on the host, where they may wait long.
            started = time.monotonic() - self._seconds_saving
            scenario, peak = self.scenario, PeakMemory(self.device)
            learner.begin_task(scenario.task_sizes, scenario.revisits(learner.tasks_begun))
            inherited = scenario.counts_before(self.settings.inherited_tasks, learner.classes)
            with counting_passes() as passes:
                learner.plan(scenario.train[: learner.tasks_begun], inherited)
            module.schedule_task()
            if first and (seconds := self.first_task.load(module)) is not None:
                checkpoints.train_seconds = seconds
            else:
                checkpoints.restore_progress()
            seconds_before = checkpoints.train_seconds

            def end_task() -> None:
                module.to(self.device)  # Lightning leaves it on the host after a fit.
                for network in filter(None, [learner.network, *(stage.network for stage in learner.task.plan.stages)]):
                    self.ranks.broadcast_module(network)
                if first:
                    self.first_task.save(module, checkpoints.train_seconds)
                    claim.close()
                with counting_passes() as later:
                    learner.end_task()
                passes.extend(later)
                self.results["anytime"] += module.tally.anytime
                self.ranks.broadcast_module(learner)

            scored = ScoredImages(learner, scenario.test[: learner.tasks_begun], scenario.scored, scenario.at_hand)
            self._trainer(AtTheEnd(self._end_steps, end_task), scored).fit(module)
        self._keep_records(scored)
        self._record_costs(sum(passes), peak)
        self.results["train_seconds"].append(checkpoints.train_seconds)
        self.results["other_seconds"].append(time.monotonic() - started - (checkpoints.train_seconds - seconds_before))
        record_values(self.results["logged"], learner.task.logged, learner.tasks_begun)
        started = time.monotonic()
        self.callbacks.end_task()
        checkpoints.save_model(self.results)
        self.loggers.log_task(self.results, learner.task.logged)
        self._seconds_saving = time.monotonic() - started
        if self.ranks.rank == 0:
            print(task_line(self.results), flush=True)
            for line in fresh_warning_lines(self.results):
                notice(line)

    def _record_costs(self, passes: int, peak: PeakMemory) -> None:
        """`passes` counts this rank's images that went through the network outside the steps."""
        learner, results, in_steps = self.learner, self.results, self.module.tally.flops
        features, prediction = flops_an_image(learner)
        passes = int(self.ranks.sum(torch.tensor(passes)))
        results["training_flops"].append(None if in_steps is None else in_steps + passes * features)
        results["inference_flops"].append(prediction)
        results["peak_bytes"].append(self.ranks.max(peak.read())[0] or None)
        results["trainable_parameters"].append(learner.trainable_parameters)
        results.update(cost(learner))

    def _end_steps(self) -> None:
        done, task = self.module.epoch, self.learner.tasks_begun
        if left := self.module.end_training():
            text = f"A callback stopped task {task} after {done} of {len(self.module.epochs)} epochs."
            if left[-1].stage is not self.module.epochs[max(done - 1, 0)].stage:
                message = f"{text} Its later stages, which are part of the method, did not run."
                self.results["warnings"].append({"kind": "stages_skipped", "task": task, "message": message})
            elif self.ranks.rank == 0:
                notice(text)

    def _trainer(self, at_the_end: Callback, scored: ScoredImages) -> Trainer:
        test, options = self.scenario.test[: self.learner.tasks_begun], self.settings.trainer
        draws = options.draws_curve and any(len(images) for images in test)
        self.module.curve = Curve(self.learner, scored.joined) if draws else None
        single_pass = self.settings.protocol.single_pass
        callbacks = [
            Monitor(self.module, self.ranks, self.loggers, len(self.scenario.task_sizes)),
            at_the_end,
            *[AnytimeAccuracy(self.scenario, scored.joined, self.loggers.log_metrics)] * single_pass,
            AccuracyMatrix(scored, self.results, self.scenario),
            *([] if options.fast_dev_run else [Diagnosis(scored, self.results, self.scenario)]),
            *self.callbacks.by_name.values(),
            self.checkpoints,
        ]
        return build_trainer(self.module, self.hardware, self.ranks, callbacks, self.loggers, self.folder.path)

    def _keep_records(self, scored: ScoredImages) -> None:
        """Keep features and calibrate. This follows the last task's scoring, so it changes no result."""
        learner, scenario, settings = self.learner, self.scenario, self.settings
        self.results["confidence"] = None
        if learner.tasks_begun < len(scenario.task_sizes):
            return
        may_last = settings.is_class_incremental and not (learner.task_index and learner.task.features_changed)
        if settings.confidence.calibration == "cross_validation" or (may_last and not settings.dataset.benchmark):
            scored.keep_features()
        if scenario.held_out is not None:
            trained = scenario.ledger["checksum"][scenario.ledger["role"] == Role.TRAINED]
            keep_held_out(learner, scenario.held_out, as_integers(trained))
        self.results["confidence"] = calibrate(learner)

    def _expected_steps(self) -> int:
        train, exemplars = self.settings.train, self.settings.memory.quota(1)
        first, *later = map(len, self.scenario.train)
        asked = demands(self.learner.plugins.values(), self.scenario.task_sizes)[1:]
        later_images = sum(count + exemplars for count, demand in zip(later, asked, strict=True) if not demand.frozen)
        if train.steps:
            return train.steps * (1 + sum(not demand.frozen for demand in asked))
        steps = (first * train.first_epochs + later_images * train.epochs) // train.batch_size
        return 0 if self.settings.trainer.fast_dev_run else steps
