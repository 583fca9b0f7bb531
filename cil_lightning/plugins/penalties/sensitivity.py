"""Importance from the gradients of whole batches after a task, in training mode, as FACIL finds it.

With F the mean over batches of some measure of the gradient, Ω ← keep·Ω + (1 − keep)·F, from 0.
"""

from typing import Annotated

import torch
import torch.nn.functional as F
from pydantic import Field, NonNegativeFloat
from torch import Tensor

from cil_lightning import Task

from .batch_gradients import summed_powers
from .penalty import WeightPenalty

Share = Annotated[float, Field(ge=0, lt=1)]


class Sensitivity(WeightPenalty):
    shapes_first_task = False
    power: int

    def __init__(self, weight: float, keep: float, least_sum: float = 0) -> None:
        super().__init__(weight)
        self.keep, self.least_sum = keep, least_sum

    def objective(self, logits: Tensor, classes: Tensor) -> Tensor:
        """One value a row."""
        raise NotImplementedError

    def end_task(self, task: Task) -> None:
        super().end_task(task)
        # The gradient of a last, smaller batch would be noisier, and so larger.
        count = max(1, len(task.new_images) // task.schedule.batch_size)
        totals, _ = summed_powers(task, self.penalised(task), self.objective, self.power, count)
        earlier = self.importance or [torch.zeros_like(one) for one in totals]
        total = float(sum(one.sum() for one in totals))
        divisor = total / self.least_sum if 0 < total < count * self.least_sum else count
        self.importance = [old.lerp(new / divisor, 1 - self.keep) for old, new in zip(earlier, totals, strict=True)]


class FisherPenalty(Sensitivity):
    """EWC (Kirkpatrick et al., PNAS 2017): the squared gradient of the cross-entropy at the predicted classes.

    That vanishes on a task that is fitted perfectly, and the penalty with it. It is scaled up to a sum of `least_sum`.
    """

    power = 2

    def __init__(self, weight: NonNegativeFloat = 2500, keep: Share = 0.5, least_sum: NonNegativeFloat = 0) -> None:
        super().__init__(weight, keep, least_sum)

    def objective(self, logits: Tensor, classes: Tensor) -> Tensor:
        return F.cross_entropy(logits, logits.argmax(1), reduction="none")


class OutputPenalty(Sensitivity):
    """MAS (Aljundi et al., ECCV 2018): the absolute gradient of the logits' norm."""

    power = 1

    def __init__(self, weight: NonNegativeFloat = 0.5, keep: Share = 0.5) -> None:
        super().__init__(weight, keep)

    def objective(self, logits: Tensor, classes: Tensor) -> Tensor:
        return logits.norm(dim=1)
