"""Replay: a task trains on its new images and the exemplar memory."""

from cil_lightning import Plan, Plugin, Task, Trait


class Replay(Plugin):
    needs = (Trait.MEMORY,)
    supplies = (Trait.OLD_IMAGES,)
    shapes_first_task = False
    uses_teacher = False
    takes_known_classes = True

    def plan(self, task: Task, plan: Plan) -> None:
        plan.images = task.memory.images + plan.images
