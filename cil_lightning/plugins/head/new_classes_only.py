"""The cross-entropy covers the task's own classes alone, as in L2P (Wang et al., CVPR 2022)."""

import torch
from torch import Tensor

from cil_lightning import Outline, Plugin, Step, Trait, notice


class NewClassesOnly(Plugin):
    rules_out = (Trait.OLD_IMAGES, Trait.REPLAYED_ROWS)
    shapes_first_task = False
    uses_teacher = False
    takes_known_classes = True
    online = task_free = True

    def check(self, outline: Outline) -> None:
        if outline.network.settings.is_class_incremental and (single := outline.task_sizes[1:].count(1)):
            notice(
                f"The plugin new_classes_only leaves a task of one class no cross-entropy to learn from, and this run "
                f"has {single} of them. Set split.increment to 2 or more."
            )

    def loss(self, step: Step) -> dict[str, Tensor]:
        task = step.task
        if not task.has_boundaries:  # The batch's classes stand for the task's, as in Si-Blurry's code.
            classes = torch.arange(task.classes, device=task.device)
            step.mask_classes(task.sum((step.batch.weights * (step.batch.classes == classes[:, None])).sum(1)) > 0)
        elif task.old_classes:
            step.mask_classes(task.present)
        return {}
