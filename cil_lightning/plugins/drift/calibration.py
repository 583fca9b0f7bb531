"""The feature calibration network (FCS, Li et al., CVPR 2024): L = mean ‖T(f_old(x)) − f(x)‖."""

from pydantic import NonNegativeFloat
from torch import Tensor, nn

from cil_lightning import Plugin, Step, Task, Trait


class Calibration(Plugin):
    needs = (Trait.PROTOTYPES,)
    supplies = (Trait.DRIFT,)
    shapes_first_task = False
    takes_known_classes = True

    def __init__(self, weight: NonNegativeFloat = 1) -> None:
        super().__init__()
        self.weight = weight

    def begin_task(self, task: Task) -> None:
        if task.old_classes:
            self.transport = nn.Linear(task.network.width, task.network.width)
            nn.init.eye_(self.transport.weight)
            nn.init.zeros_(self.transport.bias)
            task.drift = self.transport

    def loss(self, step: Step) -> dict[str, Tensor]:
        if not step.task.old_classes:
            return {}
        distances = (self.transport(step.teacher_features) - step.features).norm(dim=1)
        return {"calibration": self.weight * step.mean(distances)}

    def end_task(self, task: Task) -> None:
        if old := task.old_classes:
            task.prototypes.means[:old] = self.transport(task.prototypes.means[:old])
            del self.transport
