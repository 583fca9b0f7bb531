"""Post-scaling (He et al., CVPRW 2021): o_c + log((1/C) / (n_c/N)) moves the training prior to a uniform one."""

from cil_lightning.core.plugin import Plugin
from cil_lightning.core.task import Task


class PostScaling(Plugin):
    needs = ("old_images",)
    supplies = ("correction",)
    shapes_first_task = False

    def end_task(self, task: Task) -> None:
        if task.old_classes:
            counts = task.plan.images.counts(task.classes).to(task.device)
            task.network.correction.apply_affine(shift=(counts.sum() / (task.classes * counts)).log())
