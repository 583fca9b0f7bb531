"""CoFiMA (Marouf et al., ECCV 2024): after a task, each weight of the backbone moves back towards its earlier value.

θ ← (s·F·θ + (1 − s)·F_old·θ_old) / (s·F + (1 − s)·F_old), where s is `share`, and old is the task before. F is the
mean over batches of the squared gradient of the cross-entropy among all classes so far, and at most `cap`.
"""

from typing import Annotated

import torch.nn.functional as F
from pydantic import Field, PositiveFloat
from torch import Tensor

from cil_lightning import Plan, Plugin, Task, Trait

from .batch_gradients import summed_powers


class FisherMerging(Plugin):
    supplies = (Trait.MERGED_WEIGHTS,)
    rules_out = (Trait.GROWING_FEATURES, Trait.FROZEN_BACKBONE, Trait.SIDE_BRANCHES)
    shapes_first_task = False
    uses_teacher = False
    takes_known_classes = True
    class_tensors = ()

    def __init__(self, share: Annotated[float, Field(gt=0, le=1)] = 0.4, cap: PositiveFloat = 1e-4) -> None:
        super().__init__()
        self.share, self.cap = share, cap
        self.fisher: list[Tensor] = []
        self.before: list[Tensor] = []

    def plan(self, task: Task, plan: Plan) -> None:
        self.before = [one.clone() for one in task.network.backbones.parameters()] if task.index else []

    def end_task(self, task: Task) -> None:
        parameters, fisher = list(task.network.backbones.parameters()), self._fisher(task)
        for parameter, now, earlier, before in zip(parameters, fisher, self.fisher, self.before, strict=False):
            back = (1 - self.share) * earlier
            # A weight that neither task has used stays.
            parameter.lerp_(before, (back / (self.share * now + back)).nan_to_num(0))
        self.fisher, self.before = fisher, []

    def _fisher(self, task: Task) -> list[Tensor]:
        def loss(logits: Tensor, classes: Tensor) -> Tensor:
            return F.cross_entropy(task.within_tasks(logits, classes), classes, reduction="none")

        totals, batches = summed_powers(task, list(task.network.backbones.parameters()), loss, 2)
        return [(total / batches).clamp_max(self.cap) for total in totals]
