"""Classifier alignment (SLCA, Zhang et al., ICCV 2023): after a task, the head trains on draws from class Gaussians.

The means of task i of t are scaled by 1 − shrink·(1 − i/t). With `temperature`, the logits are divided by it and by the
mean over tasks of each task's logit norm, as in the authors' code.
"""

from dataclasses import replace
from typing import Annotated

import torch
import torch.nn.functional as F
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor

from cil_lightning import ClassMap, Move, Plan, Plugin, Task, Trait, ops


class Alignment(Plugin):
    """Without `carry_on`, the aligned head is only scored, and the next task starts from the one before.

    The rate falls along a cosine, which rises again after `cosine_epochs`. With `follow`, the Gaussians follow a drift
    correction.
    """

    rules_out = (Trait.GROWING_FEATURES, Trait.ROTATIONS)
    shapes_first_task = False
    uses_teacher = False
    takes_known_classes = True
    class_tensors = ("roots",)
    host_tensors = ("means", "roots")

    def __init__(
        self,
        epochs: PositiveInt = 5,
        draws: PositiveInt = 256,
        lr: PositiveFloat = 0.01,
        ridge: PositiveFloat = 1e-4,
        temperature: PositiveFloat | None = 0.1,
        carry_on: bool = False,
        shrink: Annotated[float, Field(ge=0, lt=1)] = 0.1,
        weight_decay: NonNegativeFloat = 5e-4,
        cosine_epochs: PositiveInt | None = None,
        follow: bool = True,
    ) -> None:
        super().__init__()
        self.epochs, self.draws, self.lr, self.ridge = epochs, draws, lr, ridge
        self.temperature, self.carry_on = temperature, carry_on
        self.shrink, self.weight_decay, self.cosine_epochs, self.follow = shrink, weight_decay, cosine_epochs, follow
        self.means: list[Tensor] = []  # classes×d, for each task
        self.roots: list[Tensor] = []  # of each class's covariance; like the means, on the host
        self.unaligned: list[Tensor] = []

    @property
    def follows_drift(self) -> bool:
        return self.follow

    def plan(self, task: Task, plan: Plan) -> None:
        for rows, before in zip(task.network.head.rows_of(task.old_classes), self.unaligned, strict=False):
            rows.copy_(before)

    def end_task(self, task: Task) -> None:
        if self.follow and (move := task.move()):
            self._follow(move, task.device)
        statistics, head = task.statistics(), task.network.head
        self.means = [*self.means, statistics.means[len(task.revisited) :].float().cpu()]
        means, roots = [row for rows in self.means for row in rows], dict(enumerate(self.roots))
        for label, mean, covariance in zip(statistics.classes, statistics.means, statistics.covariances(), strict=True):
            covariance.diagonal().add_(self.ridge)
            if label < task.old_classes:
                stored = means[label].to(mean), roots[label].to(mean) @ roots[label].to(mean).T
                merged, covariance = task.merge_gaussian(label, stored, (mean, covariance))
                covariance.diagonal().add_(self.ridge)
                means[label].copy_(merged)
            roots[label] = torch.linalg.cholesky(covariance).float().cpu()
        self.means, self.roots = [rows for rows in self.means if len(rows)], list(roots.values())
        self.unaligned = [] if self.carry_on else [rows.clone() for rows in head.rows_of(task.classes)]
        if task.index:
            schedule = replace(task.schedule, epochs=self.epochs, batch_size=self.draws, lr=self.lr, cosine=True)
            schedule = replace(schedule, optimizer="sgd", momentum=0.9, decay_biases=True, warmup=0)
            schedule = replace(schedule, weight_decay=self.weight_decay, cosine_epochs=self.cosine_epochs)
            task.minimise(head.parameters(), schedule, self._examples, lambda *batch: self._loss(task, *batch))

    def remap_classes(self, change: ClassMap, task: Task) -> None:
        super().remap_classes(change, task)
        self.means = [one for one in torch.cat(self.means)[change.firsts].split(change.task_sizes) if len(one)]
        self.unaligned = [rows[change.firsts] for rows in self.unaligned]

    def _follow(self, move: Move, device: torch.device) -> None:
        for label, mean in enumerate(row for rows in self.means for row in rows):
            root = self.roots[label].to(device)
            moved, covariance = move.gaussian(label, mean.to(device), before := root @ root.T)
            mean.copy_(moved)
            if covariance is not before:
                self.roots[label] = ops.root(covariance).cpu()

    def _examples(self) -> tuple[Tensor, Tensor]:
        shrink, tasks = self.shrink, len(self.means)
        means = torch.cat([one * (1 - shrink + shrink * age / tasks) for age, one in enumerate(self.means, 1)])
        draws = [
            mean + torch.randn(self.draws, len(mean)) @ root.T for mean, root in zip(means, self.roots, strict=True)
        ]
        return torch.cat(draws), torch.arange(len(means)).repeat_interleave(self.draws)

    def _loss(self, task: Task, features: Tensor, labels: Tensor) -> Tensor:
        logits = task.network.class_logits(features)
        if self.temperature:
            norms = [
                part.norm(dim=1, keepdim=True) + 1e-7 for part in logits.split([len(one) for one in self.means], 1)
            ]
            logits = logits / torch.stack(norms).mean(0) / self.temperature
        return F.cross_entropy(task.within_tasks(logits, labels), labels)
