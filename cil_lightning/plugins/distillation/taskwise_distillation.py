"""Task-wise distillation (SS-IL, Ahn et al., ICCV 2021): L = T²·Σ over old tasks of the KL within their classes."""

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor

from cil_lightning import ClassMap, Plugin, Step, Task


class TaskwiseDistillation(Plugin):
    shapes_first_task = False
    takes_known_classes = True
    online = True

    def __init__(self, weight: NonNegativeFloat = 1, temperature: PositiveFloat = 2) -> None:
        super().__init__()
        self.weight, self.temperature = weight, temperature
        self.sizes: list[int] = []  # of the tasks that have ended

    def loss(self, step: Step) -> dict[str, Tensor]:
        if not (old := step.task.old_classes):
            return {}
        ours, theirs = (
            torch.cat([part.log_softmax(1) for part in (logits[:, :old] / self.temperature).split(self.sizes, 1)], 1)
            for logits in (step.logits, step.teacher_logits)
        )
        values = F.kl_div(ours, theirs, reduction="none", log_target=True).sum(1)
        return {"distillation": self.weight * self.temperature**2 * step.mean(values)}

    def end_task(self, task: Task) -> None:
        self.sizes = [*self.sizes, task.new_classes]

    def remap_classes(self, change: ClassMap, task: Task) -> None:
        self.sizes = change.task_sizes
