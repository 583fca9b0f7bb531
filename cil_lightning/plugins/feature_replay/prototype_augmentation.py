"""Prototype augmentation (PASS, Zhu et al., CVPR 2021): the head also classifies p = prototype + r · N(0, I)."""

from typing import Literal

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat
from torch import Tensor

from cil_lightning import ClassMap, Plugin, Step, Task, Trait


class PrototypeAugmentation(Plugin):
    needs = (Trait.PROTOTYPES,)
    shapes_first_task = False
    uses_teacher = False
    takes_known_classes = True

    def __init__(
        self, weight: NonNegativeFloat = 10, radius: Literal["first_task", "all_tasks", "zero"] = "all_tasks"
    ) -> None:
        super().__init__()
        self.weight, self.radius = weight, radius
        self.first_classes = 0

    def loss(self, step: Step) -> dict[str, Tensor]:
        task, head = step.task, step.task.network.head
        if not task.old_classes:
            return {}
        features, labels = step.once(noisy_prototypes)
        with torch.no_grad():
            features = task.drift(features)
        outputs = task.within_tasks(head(features)[:, : task.classes * head.views], labels // head.views)
        # Every draw counts, even in a batch that is partly padding; DDP averages the ranks' equal shares.
        return {"prototype": self.weight * F.cross_entropy(outputs, labels)}

    def end_task(self, task: Task) -> None:
        if self.radius == "first_task":
            self.first_classes = self.first_classes or task.classes
            task.prototypes.radius = task.prototypes.variances[: self.first_classes].mean().sqrt()
        elif self.radius == "zero":
            task.prototypes.radius.zero_()

    def remap_classes(self, change: ClassMap, task: Task) -> None:
        self.first_classes = change.among(self.first_classes)


def noisy_prototypes(step: Step) -> tuple[Tensor, Tensor]:
    """For each drawn image, a feature from the cloud of a random old class, and that class's label."""
    task = step.task
    classes = torch.randint(task.old_classes, (step.batch.size,), device=task.device)
    means = task.prototypes.means[classes]
    return means + task.prototypes.radius * torch.randn_like(means), classes * task.network.head.views
