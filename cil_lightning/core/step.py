"""One batch, and what the plugins compute from it. Nothing here reads a value back from the device."""

from dataclasses import dataclass, replace
from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor

from cil_lightning.core.peers import Peers
from cil_lightning.core.task import Task


@dataclass(frozen=True)
class Batch:
    """Rows to train on. The first `size` × views rows show the `size` drawn images; plugins may append more."""

    images: Tensor  # augmented, in [0, 1]
    labels: Tensor  # the head's output for each row
    classes: Tensor  # the class of the image behind each row
    weights: Tensor  # 0 for a row that only keeps the shape fixed, else 1
    pixels: Tensor  # the drawn images as stored, size×S×S×3 uint8

    @property
    def size(self) -> int:
        return len(self.pixels)

    def append(self, images: Tensor, labels: Tensor, classes: Tensor, weights: Tensor) -> "Batch":
        return replace(
            self,
            images=torch.cat([self.images, images]),
            labels=torch.cat([self.labels, labels]),
            classes=torch.cat([self.classes, classes]),
            weights=torch.cat([self.weights, weights]),
        )


class Step:
    """Each value is computed when a plugin first asks for it, and only once."""

    def __init__(self, task: Task, batch: Batch, peers: Peers) -> None:
        self.task, self.batch, self._peers = task, batch, peers
        self._emphasis: Tensor | float = 1.0

    @cached_property
    def features(self) -> Tensor:
        return self.task.network.features(self.batch.images)

    @cached_property
    def outputs(self) -> Tensor:
        """All of the head's outputs, which `batch.labels` index."""
        return self.task.network.head(self.task.network.dropout(self.features))

    @property
    def logits(self) -> Tensor:
        """One a class."""
        return self.task.network.head.per_class(self.outputs)

    @cached_property
    def teacher_features(self) -> Tensor:
        with torch.no_grad():
            return self.task.teacher.features(self.batch.images)

    @cached_property
    def teacher_logits(self) -> Tensor:
        """One an old class, corrected."""
        return self.task.teacher.correction(self.task.teacher.class_logits(self.teacher_features))

    @cached_property
    def drawn_prototypes(self) -> tuple[Tensor, Tensor]:
        """A noisy prototype of an old class for each drawn image, and its label."""
        features, classes = self.task.prototypes.draw(self.batch.size, self.task.old_classes)
        return features, classes * self.task.network.head.views

    def sum(self, values: Tensor) -> Tensor:
        """Of one value for each of the first rows, over all devices, leaving out rows of weight 0."""
        return self._peers.sum_for_loss((values * self.batch.weights[: len(values)]).sum())

    def mean(self, values: Tensor) -> Tensor:
        """As `sum`."""
        weights = self.batch.weights[: len(values)]
        total, count = self._peers.sum_for_loss(torch.stack([(values * weights).sum(), weights.sum()]))
        return total / count.detach().clamp_min(1)

    def weigh_cross_entropy(self, factor: Tensor | float) -> None:
        """Multiply the step's cross-entropy by a number, or by one for each row."""
        self._emphasis = self._emphasis * factor

    def cross_entropy(self) -> Tensor:
        return self.mean(F.cross_entropy(self.outputs, self.batch.labels, reduction="none") * self._emphasis)
