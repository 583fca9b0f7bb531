"""The cross-entropy covers the task's own classes alone, as in L2P (Wang et al., CVPR 2022)."""

from torch import Tensor

from cil_lightning import Outline, Plugin, Step, Trait, notice


class NewClassesOnly(Plugin):
    rules_out = (Trait.OLD_IMAGES, Trait.REPLAYED_ROWS)
    shapes_first_task = False
    uses_teacher = False
    takes_known_classes = True

    def check(self, outline: Outline) -> None:
        if single := outline.task_sizes[1:].count(1):
            notice(
                f"The plugin new_classes_only leaves a task of one class no cross-entropy to learn from, and this run "
                f"has {single} of them. Set split.increment to 2 or more."
            )

    def loss(self, step: Step) -> dict[str, Tensor]:
        task = step.task
        if task.old_classes:
            step.mask_classes(task.present)
        return {}
