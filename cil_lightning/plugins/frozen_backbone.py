"""Keeps the backbone as the first task left it, or as it started."""

from dataclasses import replace

from cil_lightning.core.plugin import Demand, Plugin
from cil_lightning.core.task import Plan, Task


class FrozenBackbone(Plugin):
    """Unless `train_head` is set, a frozen task takes no gradient step, and each image's features are computed once."""

    supplies = ("frozen_backbone",)

    def __init__(self, from_start: bool = False, train_head: bool = False) -> None:
        super().__init__()
        self.from_start, self.train_head = from_start, train_head
        self.shapes_first_task = from_start

    def idles_in(self, task_index: int) -> bool:
        return (task_index > 0 or self.from_start) and not self.train_head

    def add_demand(self, demand: Demand) -> None:
        demand.frozen = demand.task_index > 0 or self.from_start

    def begin_task(self, task: Task) -> None:
        if task.old_classes or self.from_start:
            task.network.freeze()

    def plan(self, task: Task, plan: Plan) -> None:
        if task.network.frozen and not self.train_head:
            plan.schedule, plan.later_stages = replace(plan.schedule, epochs=0), []
