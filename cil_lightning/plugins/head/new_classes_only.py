"""The cross-entropy covers the task's own classes alone, as in L2P (Wang et al., CVPR 2022)."""

import torch
from torch import Tensor

from cil_lightning import Plugin, Step, Trait


class NewClassesOnly(Plugin):
    rules_out = (Trait.OLD_IMAGES, Trait.REPLAYED_ROWS)
    shapes_first_task = False
    uses_teacher = False

    def loss(self, step: Step) -> dict[str, Tensor]:
        task = step.task
        if task.old_classes:
            step.mask_classes(torch.arange(task.classes, device=task.device) >= task.old_classes)
        return {}
