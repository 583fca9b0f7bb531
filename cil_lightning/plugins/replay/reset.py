"""GDumb (Prabhu et al., ECCV 2020): each task trains a new network on a balanced set that fits the memory."""

import torch

from cil_lightning import Outline, Plan, Plugin, Task, Trait, UserError


class Reset(Plugin):
    needs = (Trait.MEMORY, Trait.OLD_IMAGES)
    rules_out = (Trait.FROZEN_BACKBONE, Trait.GROWING_FEATURES, Trait.PROTOTYPES)
    uses_teacher = False
    takes_known_classes = True

    def check(self, outline: Outline) -> None:
        classes = sum(outline.task_sizes)
        if not outline.memory.quota(classes):
            raise UserError(f"GDumb trains on the memory alone. Set memory.size={classes} or more.")

    def begin_task(self, task: Task) -> None:
        if task.old_classes:
            task.network.reinitialise()

    def plan(self, task: Task, plan: Plan) -> None:
        images, quota = plan.images, task.memory.quota(task.classes)
        new = (images.labels >= task.old_classes) | torch.isin(images.ids, task.new_images.ids)
        old, room = images[~new], torch.full((task.classes,), quota)
        for label in task.revisited:
            room[label] -= int(quota * task.new_share(label))
        plan.images = (old[old.places_in_class() < room[old.labels]] + images[new].shuffled()).first_per_class(quota)
