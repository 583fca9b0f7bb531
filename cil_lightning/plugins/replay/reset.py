"""GDumb (Prabhu et al., ECCV 2020): each task trains a new network on a balanced set that fits the memory."""

from cil_lightning import Outline, Plan, Plugin, Task, Trait, UserError


class Reset(Plugin):
    needs = (Trait.MEMORY, Trait.OLD_IMAGES)
    rules_out = (Trait.FROZEN_BACKBONE, Trait.GROWING_FEATURES, Trait.PROTOTYPES)
    uses_teacher = False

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
