"""Adversarial drift compensation (Goswami et al., CVPR 2024): a class moves as do new images pushed onto its prototype.

APR (Honda, WACV 2026) pushes in batches, tries again where none arrives, and fits a matrix for the class's covariance.
"""

from dataclasses import replace

import torch
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn

from cil_lightning import Embedding, Estimator, Task, ops

from .attack import nearest_views, pushed
from .correction import DriftCorrection
from .moves import Shift


class AdversarialDrift(DriftCorrection):
    def __init__(
        self,
        images: PositiveInt = 100,
        batch_size: PositiveInt = 100,
        length: PositiveFloat = 25,
        moves: PositiveInt = 3,
        attempts: PositiveInt = 1,
        matrix_epochs: NonNegativeInt = 0,
    ) -> None:
        super().__init__()
        self.images, self.batch_size, self.length, self.moves = images, batch_size, length, moves
        self.attempts, self.matrix_epochs = attempts, matrix_epochs

    def estimator(self, task: Task) -> Estimator:
        teacher, process_group = task.teacher, task.process_group
        views, nearest = nearest_views(task, self.images)
        ends = ops.to_unit_range(torch.stack(views.pixels().flatten(0, 2).aminmax(dim=0))[:, None, None]).to(
            task.device
        )
        # The references clamp all channels to one range of normalised values.
        low, high = (end * teacher.std + teacher.mean for end in ((ends - teacher.mean) / teacher.std).aminmax())
        pairs = torch.zeros(*nearest.shape, 2, task.network.width, device=task.device)
        used = torch.zeros(nearest.shape, device=task.device)
        for label in range(task.old_classes)[process_group.shard()]:
            images = ops.to_unit_range(views[nearest[label]].pixels().to(task.device))
            attacks = [self._attack(task, label, batch, low, high) for batch in images.split(self.batch_size)]
            moved, arrived = (torch.cat(parts) for parts in zip(*attacks, strict=True))
            # Where none arrives, the images count as they were.
            images, used[label] = (moved, arrived) if arrived.any() else (images, ~arrived)
            for side, network in enumerate((teacher, task.network)):
                pairs[label, :, side] = torch.cat(
                    [network.features(one, True) for one in images.split(self.batch_size)]
                )
        by_class = [rows[kept > 0] for rows, kept in zip(task.sum(pairs), task.sum(used), strict=True)]

        def estimate(embed: Embedding) -> Shift:
            sides = [(embed(rows[:, 0]), embed(rows[:, 1])) for rows in by_class]
            matrices = [self._matrix(task, *one) for one in sides] if self.matrix_epochs else None
            return Shift(torch.stack([(after - before).mean(0) for before, after in sides]), matrices)

        return estimate

    def _attack(self, task: Task, label: int, images: Tensor, low: Tensor, high: Tensor) -> tuple[Tensor, Tensor]:
        means = task.prototypes.means[: task.old_classes]
        for _ in range(self.attempts):
            for _ in range(self.moves):
                images = pushed(task.teacher, images, means[label], self.length).clamp(low, high)
            arrived = torch.cdist(task.teacher.features(images, True), means).argmin(1) == label
            if arrived.any():
                break
        return images, arrived

    def _matrix(self, task: Task, before: Tensor, after: Tensor) -> Tensor:
        width = before.shape[1]
        matrix, bias = nn.Parameter(torch.eye(width, device=task.device)), nn.Parameter(before.new_zeros(width))
        schedule = replace(task.schedule.steady("adam", 1e-4), epochs=self.matrix_epochs, batch_size=16)

        def loss(before: Tensor, after: Tensor) -> Tensor:
            return (before @ matrix + bias - after).norm(dim=1).mean()

        task.minimise([matrix, bias], schedule, lambda: (before, after), loss)
        return matrix.detach()
