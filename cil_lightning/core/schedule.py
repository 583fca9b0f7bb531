"""A stage's optimiser settings and learning rate, stretched from the paper's length to the run's."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import torch
from torch import nn

from cil_lightning.settings import Train


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int
    optimizer: str
    lr: float
    momentum: float
    eps: float
    weight_decay: float
    decay_biases: bool
    paper_epochs: int
    drops: Sequence[int]  # in the paper's epochs
    cosine: bool

    @classmethod
    def of_task(cls, train: Train, index: int) -> "Schedule":
        values = train.model_dump(exclude={"first", "first_epochs"})
        if index == 0:
            values |= train.first.model_dump(exclude_none=True) | {"epochs": train.first_epochs}
        return cls(**values)

    @property
    def milestones(self) -> list[int]:
        """The drops in this schedule's own epochs."""
        return [self._stretched(drop) for drop in self.drops]

    def rate(self, epoch: int) -> float:
        """The rate after `epoch` completed epochs."""
        if self.cosine:
            return self.lr * (1 + math.cos(math.pi * epoch / self.epochs)) / 2
        return self.lr * 0.1 ** sum(epoch >= milestone for milestone in self.milestones)

    def second_stage(self, paper_epochs: int, lr_factor: float, drops: Sequence[int]) -> "Schedule":
        """A schedule shortened as much as this one is. It keeps its full length if this one has no epochs."""
        epochs = self._stretched(paper_epochs) if self.epochs else paper_epochs
        return replace(
            self, epochs=epochs, paper_epochs=paper_epochs, lr=self.lr * lr_factor, drops=drops, cosine=False
        )

    def build_optimizer(self, parameters: Iterable[nn.Parameter], capturable: bool = False) -> torch.optim.Optimizer:
        """Fused, with the rate in a tensor, so that a captured step sees it change."""
        trainable = [parameter for parameter in parameters if parameter.requires_grad]
        decayed = [parameter for parameter in trainable if self.decay_biases or parameter.ndim > 1]
        spared = [parameter for parameter in trainable if not self.decay_biases and parameter.ndim <= 1]
        groups = [
            {"params": group, "weight_decay": decay, "lr": torch.tensor(self.lr, device=group[0].device)}
            for group, decay in ((decayed, self.weight_decay), (spared, 0.0))
            if group
        ]
        if self.optimizer == "sgd":
            return torch.optim.SGD(groups, momentum=self.momentum, fused=True)
        kind = torch.optim.AdamW if self.optimizer == "adamw" else torch.optim.Adam
        return kind(groups, eps=self.eps, fused=True, capturable=capturable)

    def set_rate(self, optimizer: torch.optim.Optimizer, epoch: int) -> None:
        for group in optimizer.param_groups:
            group["lr"].fill_(self.rate(epoch))

    def _stretched(self, paper_epoch: int) -> int:
        return max(1, math.floor(paper_epoch * self.epochs / self.paper_epochs + 0.5))
