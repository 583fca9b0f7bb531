"""L = λ·Σ Ω·(θ − θ_old)² over the backbone. A subclass says how the importance Ω is found."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from cil_lightning import Plan, Plugin, Step, Task, Trait


class WeightPenalty(Plugin):
    rules_out = (Trait.GROWING_FEATURES, Trait.FROZEN_BACKBONE, Trait.SIDE_BRANCHES)
    uses_teacher = False
    takes_known_classes = True
    class_tensors = ()

    def __init__(self, weight: float) -> None:
        super().__init__()
        self.weight = weight
        self.importance: list[Tensor] = []
        self.anchors: list[Tensor] = []  # only while a task trains

    def plan(self, task: Task, plan: Plan) -> None:
        self.anchors = [one.clone() for one in penalised(task)]

    def loss(self, step: Step) -> dict[str, Tensor]:
        if not step.task.old_classes:
            return {}
        with torch.no_grad():
            total = torch.stack([(omega * change.square()).sum() for _, omega, change in self._changes(step)]).sum()
        return {"penalty": self.weight * total}

    def before_update(self, step: Step) -> None:
        # The penalty's gradient is added by hand, so that until here the gradients are those of the data alone.
        for parameter, omega, change in self._changes(step):
            if parameter.grad is not None:
                parameter.grad.addcmul_(omega, change, value=2 * self.weight)

    def end_task(self, task: Task) -> None:
        self.anchors = []

    def _changes(self, step: Step) -> Iterator[tuple[nn.Parameter, Tensor, Tensor]]:
        for parameter, omega, anchor in zip(penalised(step.task), self.importance, self.anchors, strict=False):
            yield parameter, omega, parameter - anchor


def penalised(task: Task) -> list[nn.Parameter]:
    return list(task.network.backbones.parameters())
