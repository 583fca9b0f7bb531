"""Post-scaling (He et al., CVPRW 2021): o_c + log((1/C) / (n_c/N)) moves the training prior to a uniform one."""

from cil_lightning import Plugin, Task, Trait


class PostScaling(Plugin):
    needs = (Trait.OLD_IMAGES,)
    supplies = (Trait.CORRECTION,)
    shapes_first_task = False
    uses_teacher = False
    takes_known_classes = True

    def end_task(self, task: Task) -> None:
        if task.old_classes:
            counts = task.plan.images.counts(task.classes).to(task.device)
            task.network.correction.apply_affine(shift=(counts.sum() / (task.classes * counts)).log())
