"""Replay: a task trains on its new images and the exemplar memory."""

from cil_lightning.core.plugin import Plugin
from cil_lightning.core.task import Plan, Task


class Replay(Plugin):
    needs = ("memory",)
    supplies = ("old_images",)
    shapes_first_task = False

    def plan(self, task: Task, plan: Plan) -> None:
        plan.images = task.memory.images + plan.images
