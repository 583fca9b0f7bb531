"""IL2M (Belouadah and Popescu, ICCV 2019): where a new class wins, old logits scale by (P_c/Q_c)·(M_t/M_s(c))."""

from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn

from cil_lightning import ClassMap, Images, Plugin, Task, Trait


class Rectification(nn.Module):
    factors: Tensor

    def __init__(self, old_classes: int) -> None:
        super().__init__()
        self.register_buffer("factors", torch.ones(old_classes))

    def forward(self, logits: Tensor) -> Tensor:
        old = len(self.factors)
        rectified = torch.cat([logits[:, :old] * self.factors, logits[:, old:]], dim=1)
        return torch.where(logits.argmax(1, keepdim=True) >= old, rectified, logits)


class Il2m(Plugin):
    needs = (Trait.MEMORY, Trait.OLD_IMAGES)
    supplies = (Trait.CORRECTION,)
    shapes_first_task = False
    uses_teacher = False
    takes_known_classes = True
    class_tensors = ("first_logits", "first_confidence")
    first_logits: Tensor  # P_c
    first_confidence: Tensor  # M_s(c), kept for each class, so tasks may differ in size

    def __init__(self, largest_factor: Annotated[float, Field(ge=1)] = 10) -> None:
        super().__init__()
        self.largest_factor = largest_factor
        self.register_buffer("first_logits", torch.empty(0))
        self.register_buffer("first_confidence", torch.empty(0))

    def begin_task(self, task: Task) -> None:
        if task.old_classes:
            task.network.correction.steps["il2m"] = Rectification(task.old_classes)

    def end_task(self, task: Task) -> None:
        own, confidence = _mean_logits(task, task.new_images)
        if task.old_classes:
            now, _ = _mean_logits(task, task.memory.images)
            factors = (self.first_logits / now) * (confidence / self.first_confidence)
            # A ratio of raw logits means nothing unless all four are positive, and may be of any size.
            sound = (self.first_logits > 0) & (now > 0) & (self.first_confidence > 0) & (confidence > 0)
            bounded = factors.clamp(1 / self.largest_factor, self.largest_factor)
            task.network.correction.steps["il2m"].factors = torch.where(sound, bounded, 1.0)
        self.first_logits = torch.cat([self.first_logits, own[len(task.revisited) :]])
        self.first_confidence = torch.cat([self.first_confidence, confidence.expand(task.new_classes)])

    def remap_classes(self, change: ClassMap, task: Task) -> None:
        super().remap_classes(change, task)
        steps = task.network.correction.steps
        if old := change.among(task.old_classes):
            steps["il2m"].factors = steps["il2m"].get_buffer("factors")[change.firsts[:old]]
        elif "il2m" in steps:
            del steps["il2m"]


def _mean_logits(task: Task, images: Images) -> tuple[Tensor, Tensor]:
    """Each class's mean logit on its own images, and the mean largest logit."""
    logits, labels = task.network.class_logits(task.features(images)), images.labels.to(task.device)
    return torch.stack([logits[labels == c, c].mean() for c in labels.unique()]), logits.amax(1).mean()
