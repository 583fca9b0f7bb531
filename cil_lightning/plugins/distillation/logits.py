"""Logit distillation (LwF, Li and Hoiem, ECCV 2016): CE + KD, or adaptively (K/C)·CE + (O/C)·KD."""

import torch
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor

from cil_lightning import Plugin, Step, Trait


class Distillation(Plugin):
    shapes_first_task = False
    takes_known_classes = True
    online = True

    def __init__(self, weight: NonNegativeFloat = 1, temperature: PositiveFloat = 2, adaptive: bool = False) -> None:
        super().__init__()
        self.weight, self.temperature, self.adaptive = weight, temperature, adaptive

    def loss(self, step: Step) -> dict[str, Tensor]:
        task, weight = step.task, self.weight
        if not task.old_classes:
            return {}
        # The teacher would defend the very mistakes that a delivery's images of known classes come to mend.
        mended = len(task.revisited) * task.is_delivery
        if self.adaptive:
            taught, held = len(task.present_classes), task.old_classes - mended
            step.weigh_cross_entropy(taught / (taught + held))
            weight *= held / (taught + held)
        if Trait.TASK_LABELS in task.traits:  # Each old task is a head of its own.
            ours, theirs = (
                one[:, : task.old_classes].split(task.earlier_sizes, 1) for one in (step.logits, step.teacher_logits)
            )
            values = torch.stack(
                [distillation(a, b, self.temperature) for a, b in zip(ours, theirs, strict=True)]
            ).mean(0)
        else:
            values = distillation(step.logits, step.teacher_logits, self.temperature)
        if mended:
            values = values * ~task.is_revisited[step.batch.classes]
        return {"distillation": weight * step.mean(values)}


def distillation(logits: Tensor, teacher_logits: Tensor, temperature: float) -> Tensor:
    """Cross-entropy to the teacher's softened outputs, over the teacher's classes, with no T² factor."""
    old = teacher_logits.shape[1]
    return -((teacher_logits / temperature).softmax(1) * (logits[:, :old] / temperature).log_softmax(1)).sum(1)
