"""The upper bound: every task trains on all images of all classes so far."""

from cil_lightning.core.plugin import Plugin
from cil_lightning.core.task import Plan, Task


class Joint(Plugin):
    needs = ("old_data",)
    supplies = ("old_images",)
    rules_out = ("memory",)
    shapes_first_task = False

    def plan(self, task: Task, plan: Plan) -> None:
        for images in task.earlier_images:
            plan.images += images
