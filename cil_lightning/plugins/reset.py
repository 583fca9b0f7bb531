"""GDumb (Prabhu et al., ECCV 2020): each task trains a new network on a balanced set that fits the memory."""

from cil_lightning.core.plugin import Outline, Plugin
from cil_lightning.core.task import Plan, Task
from cil_lightning.errors import UserError


class Reset(Plugin):
    needs = ("memory", "old_images")
    rules_out = ("frozen_backbone", "growing_features", "prototypes")

    def check(self, outline: Outline) -> None:
        classes = sum(outline.task_sizes)
        if not outline.memory.quota(classes):
            raise UserError(f"GDumb trains on the memory alone. Set memory.size={classes} or more.")

    def begin_task(self, task: Task) -> None:
        if task.old_classes:
            task.network.reinitialise()

    def plan(self, task: Task, plan: Plan) -> None:
        new = plan.images.labels >= task.old_classes
        candidates = plan.images[~new] + plan.images[new].shuffled()
        plan.images = candidates.first_per_class(task.memory.quota(task.classes))
