"""Lays a task's stages end to end, as the epochs of one fit."""

import math
from dataclasses import dataclass

from cil_lightning.core.plan import Stage
from cil_lightning.data.loader import Loader
from cil_lightning.learner.learner import Learner


@dataclass
class Epoch:
    """One pass over a stage's images. Under `train.steps` the last is cut short."""

    stage: Stage
    loader: Loader
    index: int  # within the stage
    count: int  # of the stage's epochs
    steps: int
    updates_before: int  # within the stage
    updates: int  # of the whole stage
    accumulated: int  # batches to an update

    def updates_done(self, batch: int) -> int:
        """Within the stage, before that batch."""
        return self.updates_before + batch // self.accumulated

    def place(self, batch: int) -> tuple[int, float]:
        """The schedule's completed epochs before that batch, and the share of the next that the batch completes."""
        if not (length := self.stage.schedule.epoch_steps):
            return self.index, (batch + 1) / self.steps
        done = self.updates_done(batch)
        epoch = int(done / length + 1e-9)
        return epoch, (done + 1) / length - epoch


def epochs_of_task(learner: Learner) -> list[Epoch]:
    options, epochs = learner.settings.trainer, []
    room = 0 if learner.device.type == "cpu" else learner.settings.speed.device_data_gib * 2**30
    for stage in learner.task.plan.stages:
        schedule, accumulated, is_stream = stage.schedule, options.accumulate_grad_batches, learner.is_stream(stage)
        images, size = learner.new_images if is_stream else stage.images, schedule.batch_size
        loader = Loader(images, size, learner.process_group, learner.device, options.batch_limit, room, is_stream)
        each = math.ceil(loader.steps / accumulated)
        updates = round(schedule.epochs * (schedule.epoch_steps or each))
        starts = range(0, updates, each)
        for index, done in enumerate(starts):
            steps = min(loader.steps, (updates - done) * accumulated)
            epochs.append(Epoch(stage, loader, index, len(starts), steps, done, updates, accumulated))
    return epochs
