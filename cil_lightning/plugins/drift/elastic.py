"""Elastic feature consolidation (Magistri et al., ICLR 2024): L = mean δᵀ(λE + ηI)δ, for δ = z − z_old.

E = mean Wᵀ(diag p − ppᵀ)W says which directions of the features the head's softmax p minds. The old classes move by
the mean δ of new images, weighed by their nearness under E.
"""

import torch
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor

from cil_lightning import Estimator, Step, Task, Trait

from .correction import DriftCorrection, feature_pairs
from .moves import Shift


class ElasticConsolidation(DriftCorrection):
    """`sigma=null` leaves the old classes where they are, for another plugin to move."""

    class_tensors = ()
    matrix: Tensor

    def __init__(
        self, weight: NonNegativeFloat = 10, damping: NonNegativeFloat = 0.1, sigma: PositiveFloat | None = 0.2
    ) -> None:
        super().__init__()
        self.weight, self.damping, self.sigma = weight, damping, sigma
        self.supplies = self.supplies if sigma else ()
        self.rules_out = (*(one for one in self.rules_out if sigma or one != Trait.DRIFT), Trait.COSINE_HEAD)
        self.register_buffer("matrix", torch.empty(0))

    def loss(self, step: Step) -> dict[str, Tensor]:
        if not step.task.old_classes:
            return {}
        change = step.features - step.teacher_features
        pull = self.weight * change @ self.matrix + self.damping * change
        return {"elastic": step.mean((pull * change).sum(1))}

    def estimator(self, task: Task) -> Estimator:
        before, after = feature_pairs(task)
        offsets = (before - mean for mean in task.prototypes.means[: task.old_classes])
        nearness = -torch.stack([(one @ self.matrix * one).sum(1) for one in offsets])
        nearness = (nearness - nearness.min()) / (nearness.max() - nearness.min()).clamp_min(1e-12)
        weights = (nearness / (2 * (self.sigma or 1) ** 2)).softmax(1)
        return lambda embed: Shift(weights @ (embed(after) - embed(before)))

    def end_task(self, task: Task) -> None:
        if self.sigma:
            super().end_task(task)
        head = task.network.head
        chances = task.network.class_logits(task.augmented_features(task.new_images)).softmax(1)
        weights = head.class_weights / head.options.temperature
        self.matrix = weights.T @ (chances.mean(0).diag() - chances.T @ chances / len(chances)) @ weights
