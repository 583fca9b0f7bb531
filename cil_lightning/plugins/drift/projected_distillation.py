"""Distillation through a projector D that is new in each task (AdaGauss, Rypeść et al., NeurIPS 2024).

L = λ·MSE(D(z), z_old) asks only that the old features can be recovered, which leaves the new ones room to change.
"""

from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor

from cil_lightning import Plugin, Step, Task, Trait

from .adagauss import projector


class ProjectedDistillation(Plugin):
    rules_out = (Trait.GROWING_FEATURES,)
    shapes_first_task = False
    takes_known_classes = True
    online = True

    def __init__(self, weight: NonNegativeFloat = 10, hidden: PositiveInt = 2048) -> None:
        super().__init__()
        self.weight, self.hidden = weight, hidden

    def begin_task(self, task: Task) -> None:
        if task.old_classes:
            self.projector = projector(task.network.width, self.hidden)

    def loss(self, step: Step) -> dict[str, Tensor]:
        if not step.task.old_classes:
            return {}
        errors = (self.projector(step.features) - step.teacher_features).square().mean(1)
        return {"projected_distillation": self.weight * step.mean(errors)}

    def end_task(self, task: Task) -> None:
        if task.old_classes:
            del self.projector
