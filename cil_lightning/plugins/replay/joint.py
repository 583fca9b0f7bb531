"""The upper bound: every task trains on all images of all classes so far."""

from cil_lightning import Plan, Plugin, Task, Trait


class Joint(Plugin):
    needs = (Trait.OLD_DATA,)
    supplies = (Trait.OLD_IMAGES,)
    rules_out = (Trait.MEMORY,)
    shapes_first_task = False
    uses_teacher = False
    takes_known_classes = True

    def plan(self, task: Task, plan: Plan) -> None:
        for images in task.earlier_images:
            plan.images += images
