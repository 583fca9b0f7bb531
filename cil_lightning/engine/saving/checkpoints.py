"""Saves and restores a run: model.pt and learning.pt after each task, and progress.pt within one."""

import time
from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning_utilities import apply_to_collection

from cil_lightning.common.errors import Diverged
from cil_lightning.engine.distributed.ranks import Ranks
from cil_lightning.engine.interrupts import OUT_OF_TIME, Interrupted, Interrupts
from cil_lightning.engine.module import IncrementalModule
from cil_lightning.engine.tracking.callbacks import UsersCallbacks
from cil_lightning.learner import snapshots
from cil_lightning.store.checkpoint_checks import load_model, run_stamp
from cil_lightning.store.checkpoint_io import load_checkpoint, save_checkpoint
from cil_lightning.store.model_files import save_model
from cil_lightning.store.results import MEASURED, tasks_done
from cil_lightning.store.run_folder import Results, RunFolder

# However slow the disk, saving by the clock takes at most about this share of the time.
LARGEST_SHARE = 0.01
SECONDS_WORTH_SAVING = 2


class Checkpoints(Callback):
    """Saves by the clock, on a signal and after each task, and restores what was saved."""

    def __init__(
        self,
        folder: RunFolder,
        module: IncrementalModule,
        ranks: Ranks,
        interrupts: Interrupts,
        callbacks: UsersCallbacks,
    ) -> None:
        self.folder, self.module, self.ranks, self.interrupts = folder, module, ranks, interrupts
        self.callbacks = callbacks
        self._deadline = time.monotonic() + module.options.max_seconds
        self.interval = module.learner.settings.checkpoint_seconds
        self.train_seconds = 0.0  # of the present task, over all its sessions
        self._counted_until = self._due = 0.0
        self._stamp = run_stamp(folder.read_provenance()["run_id"], module.learner.settings) if ranks.rank == 0 else {}

    def restore_model(self, results: Results) -> None:
        """The checkpoint's results take precedence, as results.json is written after it."""
        stored = load_model(self.folder, self.module.learner.settings)
        results.update(stored["measured"], warnings=results["warnings"])  # These have the data's added.
        snapshots.restore(self.module.learner, stored["learner"], stored["task_sizes"], tasks_done(results))
        self.callbacks.load(stored["callbacks"])
        self.module.steps_done, self.module.carried = stored["steps_done"], stored["carried"]

    def save_model(self, results: Results) -> None:
        if self.ranks.rank == 0:
            learner = self.module.learner
            content = {
                "learner": snapshots.finished_state(learner),
                "task_sizes": results["task_sizes"],
                "callbacks": self.callbacks.state(),
                "class_names": results["class_names"][: learner.classes],
                "measured": {key: results[key] for key in MEASURED},
                "steps_done": self.module.steps_done,
                "carried": self.module.carried,
                "last_task_counts": learner.real_counts,
            }
            finished = tasks_done(results) == len(results["task_sizes"])
            save_model(self.folder, learner.settings, content | self._stamp, finished)
            self.folder.write_results(results)
            self.folder.progress_file.unlink(missing_ok=True)

    def restore_progress(self) -> bool:
        """Go on within the present task, if it was left part-way."""
        learner, self.train_seconds = self.module.learner, 0.0
        if not self.ranks.broadcast_object(self.folder.progress_file.exists()):
            return False
        stored = load_checkpoint(self.folder.progress_file)
        self.ranks.barrier()  # No rank may replace the file while another still reads it.
        if stored["task"] != learner.task_index:
            return False
        snapshots.load_training_state(learner, stored, stored["plugins"][self.ranks.rank % len(stored["plugins"])])
        self.callbacks.load(stored["callbacks"])
        self.module.load_training_state(stored["training"])
        self.train_seconds = stored["train_seconds"]
        return True

    def save_progress(self) -> None:
        learner, started = self.module.learner, self._count_seconds()
        self._refuse_diverged()
        # A plugin's state, such as a queue, may differ between ranks in the middle of a task.
        plugins = self.ranks.all_gather_object(
            apply_to_collection(snapshots.plugin_state(learner), torch.Tensor, torch.Tensor.cpu)
        )
        if self.ranks.rank == 0:
            content = {
                "task": learner.task_index,
                **snapshots.training_state(learner),
                "callbacks": self.callbacks.state(),
                "plugins": plugins,
                "training": self.module.training_state(),
                "train_seconds": self.train_seconds,
            }
            save_checkpoint(self.folder.progress_file, content | self._stamp)
        self._counted_until = time.monotonic()
        self._due = self._counted_until + max(self.interval, (self._counted_until - started) / LARGEST_SHARE)

    def stop_if_late(self) -> None:
        """End the run between two tasks if trainer.max_time has passed."""
        if self.ranks.max(time.monotonic() >= self._deadline)[0]:
            raise Interrupted(OUT_OF_TIME)

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        # Lightning has just put in its own handler, which would exit with 0 and save nothing.
        self.interrupts.deferring = True
        self.interrupts.listen()
        self._counted_until = time.monotonic()
        self._due = self._counted_until + self.interval

    def on_train_batch_end(self, trainer: Trainer, pl_module: LightningModule, *_: Any) -> None:
        if self.module.accumulating:  # A checkpoint holds no gradients.
            return
        now = time.monotonic()
        signal, due, late = self.ranks.max(self.interrupts.received, now >= self._due, now >= self._deadline)
        # The last step of a task is followed by its scoring, which a resume could only repeat.
        signal = signal or (OUT_OF_TIME if late and self.module.epoch < len(self.module.epochs) else 0)
        if signal:
            self.interrupts.received = signal
        if signal or due:
            self.save_progress()
        if signal:
            self.ranks.barrier()  # A launcher ends all ranks soon after the first has left.
            raise Interrupted(signal)

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        # Scoring can take long, so the training is saved first, unless it is quicker to repeat.
        worth_it = self.train_seconds + time.monotonic() - self._counted_until > SECONDS_WORTH_SAVING
        if self.ranks.max(worth_it)[0]:
            self.save_progress()
        else:
            self._count_seconds()
            self._refuse_diverged()
        self.interrupts.stop_deferring()

    def _refuse_diverged(self) -> None:
        learner = self.module.learner
        if not torch.stack([parameter.isfinite().all() for parameter in learner.parameters()]).all():
            raise Diverged.in_task(learner.task_index, learner.settings.train.rate_key(learner.task_index))

    def _count_seconds(self) -> float:
        now = time.monotonic()
        self.train_seconds += now - self._counted_until - self.module.seconds_untimed
        self.module.seconds_untimed = 0
        return now
