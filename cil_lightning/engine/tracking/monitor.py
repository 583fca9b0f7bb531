"""Watches training: the progress bar, the logged loss terms, and the check that they stay finite."""

import math
import sys
from collections import Counter
from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from torch import Tensor
from tqdm import tqdm

from cil_lightning.common.errors import Diverged
from cil_lightning.engine.distributed.ranks import Ranks
from cil_lightning.engine.module import IncrementalModule
from cil_lightning.engine.tracking.loggers import Loggers


class Monitor(Callback):
    """Terms are summed on the device and read back only every `log_every_n_steps` steps, and at a task's end."""

    def __init__(self, module: IncrementalModule, ranks: Ranks, logger: Loggers, tasks: int) -> None:
        self.module, self.ranks, self.logger, self.tasks = module, ranks, logger, tasks
        self.options = module.learner.settings.trainer
        self._sums: dict[str, Tensor] = {}
        self._counts: Counter[str] = Counter()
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
        self._counts.update(outputs.keys())
        self._bar.update()
        due = trainer.global_step % self.options.log_every_n_steps == 0 and not self.module.accumulating
        if due or self.module.epoch == len(self.module.epochs):
            self._log(trainer)
        elif self.module.batch == 0 and self.module.learner.settings.callbacks:
            self._show(trainer, self._means())  # They may monitor a loss after every epoch.

    def on_validation_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if self.module.curve and not trainer.sanity_checking:
            self._show(trainer, figures := self.module.curve.figures())
            self.logger.log_metrics(
                figures | {"val/task": self.module.learner.tasks_begun, "val/epoch": self._epoch + 1}
            )

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._bar.close()

    def on_exception(self, trainer: Trainer, pl_module: LightningModule, exception: BaseException) -> None:
        self._bar.close()

    def _place(self) -> str:
        module = self.module
        return f"Task {module.learner.tasks_begun}/{self.tasks}, epoch {module.epoch + 1}/{len(module.epochs)}"

    def _means(self) -> dict[str, float]:
        sums = self.ranks.sum(torch.stack(list(self._sums.values()))).cpu()
        means = sums / torch.tensor([self._counts[name] * self.ranks.world_size for name in self._sums])
        return {f"train/{name}": mean for name, mean in zip(self._sums, means.tolist(), strict=True)}

    def _show(self, trainer: Trainer, figures: dict[str, float]) -> None:
        trainer.callback_metrics.update({name: torch.tensor(value) for name, value in figures.items()})

    def _log(self, trainer: Trainer) -> None:
        terms, task = self._means(), self.module.learner.task_index
        self._sums, self._counts = {}, Counter()
        if not math.isfinite(terms["train/loss"]):
            rate_key = self.module.learner.settings.train.rate_key(task)
            raise Diverged.in_task(task, rate_key, [name for name, value in terms.items() if not math.isfinite(value)])
        self._show(trainer, terms)
        self.logger.log_metrics(
            terms | {"train/task": task + 1, "train/epoch": self._epoch + 1, "train/lr": self.module.rate}
        )
        self._bar.set_postfix_str(f"loss {terms['train/loss']:.3f}", refresh=False)
