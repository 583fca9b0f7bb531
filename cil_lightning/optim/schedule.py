"""A stage's optimiser settings and learning rate, stretched from the paper's length to the run's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from cil_lightning.config.settings import Options, Train


@dataclass(frozen=True)
class Schedule:
    """A stage's length, batch size, optimiser and learning rate. Its fields are the keys of `train`."""

    epochs: int
    batch_size: int
    optimizer: str | Options
    lr: float
    momentum: float
    eps: float
    weight_decay: float
    decay_biases: bool
    paper_epochs: int
    drops: Sequence[int]  # in the paper's epochs
    cosine: bool | Literal["quarter"]
    drop_factor: float = 0.1
    cosine_epochs: int | None = None  # after which the cosine has fallen to 0 and rises again, if not all epochs
    warmup: float = 0  # the share of the steps over which the rate rises from zero
    epoch_steps: float | None = None  # under `train.steps`, an epoch is so many updates, and not a pass over images
    scheduler: Options | None = None  # the user's, in place of the warm-up, the drops and the cosine
    scheduler_interval: str = "epoch"

    @classmethod
    def of_task(cls, train: Train, index: int) -> "Schedule":
        values = train.model_dump(
            exclude={"first", "first_epochs", "head_rate", "backbone_rate", "steps", "carry_state"}
        )
        if index == 0:
            values |= train.first.model_dump(exclude_none=True) | {"epochs": train.first_epochs}
        if train.steps and (epochs := min(values["epochs"], train.steps)):
            values |= {"epochs": epochs, "epoch_steps": train.steps / epochs}
        return cls(**values)

    def updates(self, images: int, accumulated: int = 1) -> int:
        """In all its epochs over that many images."""
        return round(self.epochs * (self.epoch_steps or math.ceil(images / (self.batch_size * accumulated))))

    @property
    def has_own_parts(self) -> bool:
        """Whether the optimiser or the scheduler is the user's."""
        return isinstance(self.optimizer, dict) or self.scheduler is not None

    @property
    def milestones(self) -> list[int]:
        """The drops in this schedule's own epochs."""
        return [self._stretched(drop) for drop in self.drops]

    def rate(self, epoch: int, within: float = 1) -> float:
        """The rate after `epoch` completed epochs, in the step that ends at that share of the next."""
        warmth = min(1, (epoch + within) / (self.warmup * self.epochs)) if self.warmup else 1
        if self.cosine == "quarter":  # CODA-Prompt's, which holds the full rate for two epochs.
            return warmth * self.lr * math.cos(0.495 * math.pi * max(epoch - 1, 0) / max(self.epochs - 1, 1))
        if self.cosine:
            return warmth * self.lr * (1 + math.cos(math.pi * epoch / (self.cosine_epochs or self.epochs))) / 2
        return warmth * self.lr * self.drop_factor ** sum(epoch >= milestone for milestone in self.milestones)

    def second_stage(
        self, paper_epochs: int, lr_factor: float = 1, drops: Sequence[int] = (), cosine: bool = False
    ) -> "Schedule":
        """A schedule shortened as much as this one is. It keeps its full length if this one has no epochs."""
        epochs = self._stretched(paper_epochs) if self.epochs else paper_epochs
        lr = self.lr * lr_factor
        return replace(
            self, epochs=epochs, paper_epochs=paper_epochs, lr=lr, drops=drops, cosine=cosine, scheduler=None
        )

    def steady(self, optimizer: str, lr: float) -> "Schedule":
        """This length and batch at one rate and without decay, whatever the network's own optimiser is."""
        own = replace(self, optimizer=optimizer, lr=lr, momentum=0.9, eps=1e-8, weight_decay=0, decay_biases=True)
        return replace(own, drops=(), drop_factor=0.1, cosine=False, warmup=0)

    def _stretched(self, paper_epoch: int) -> int:
        return max(1, math.floor(paper_epoch * self.epochs / self.paper_epochs + 0.5))
