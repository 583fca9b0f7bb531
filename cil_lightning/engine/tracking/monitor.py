"""Watches training: the progress bar, the logged loss terms, and the check that they stay finite."""

import math
import sys
from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from torch import Tensor
from tqdm import tqdm

from cil_lightning.engine.distributed.ranks import Ranks
from cil_lightning.engine.module import IncrementalModule
from cil_lightning.engine.tracking.loggers import RunLogger
from cil_lightning.errors import Diverged


class Monitor(Callback):
    """Terms are summed on the device and read back only every `log_every_n_steps` steps, and at a task's end."""

    def __init__(self, module: IncrementalModule, ranks: Ranks, logger: RunLogger, tasks: int) -> None:
        self.module, self.ranks, self.logger, self.tasks = module, ranks, logger, tasks
        self.options = module.learner.settings.trainer
        self._sums: dict[str, Tensor] = {}
        self._steps = 0
        self._bar = tqdm(disable=True)

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._bar = tqdm(
            total=self.module.task_steps,
            initial=self.module.task_steps_done,
            disable=self.ranks.rank > 0 or not self.options.enable_progress_bar,
            bar_format="{desc} {percentage:3.0f}%|{bar}| {remaining} left{postfix}",
            desc=self._place(),
            mininterval=0.5 if sys.stderr.isatty() else 30,
            leave=False,
        )

    def on_train_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._epoch = self.module.epoch
        self._bar.set_description_str(self._place(), refresh=False)

    def on_train_batch_end(self, trainer: Trainer, pl_module: LightningModule, outputs: Any, *_: Any) -> None:
        for name, value in outputs.items():
            self._sums[name] = self._sums.get(name, 0) + value
        self._steps += 1
        self._bar.update()
        if trainer.global_step % self.options.log_every_n_steps == 0 or self.module.epoch == len(self.module.epochs):
            self._log(trainer.global_step)

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._bar.close()

    def on_exception(self, trainer: Trainer, pl_module: LightningModule, exception: BaseException) -> None:
        self._bar.close()

    def _place(self) -> str:
        module = self.module
        return f"Task {module.learner.task.index + 1}/{self.tasks}, epoch {module.epoch + 1}/{len(module.epochs)}"

    def _log(self, step: int) -> None:
        means = self.ranks.sum(torch.stack(list(self._sums.values()))) / (self._steps * self.ranks.size)
        terms = dict(zip(self._sums, means.tolist(), strict=True))
        self._sums, self._steps, task = {}, 0, self.module.learner.task.index
        if not math.isfinite(terms["loss"]):
            raise Diverged.in_task(task)
        place = {"train/task": task + 1, "train/epoch": self._epoch + 1, "train/lr": self.module.rate}
        self.logger.log_metrics({**{f"train/{name}": value for name, value in terms.items()}, **place}, step)
        self._bar.set_postfix_str(f"loss {terms['loss']:.3f}", refresh=False)
