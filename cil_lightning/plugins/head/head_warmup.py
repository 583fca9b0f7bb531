"""The features' weights are held in a task's first epochs, while the head and plugins' modules leave their start."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field
from torch import nn

from cil_lightning import Group, Plan, Plugin, Stage, Step, Task


class HeadWarmup(Plugin):
    """It takes `share` of the epochs, rounded down. List it after plugins that change the plan."""

    uses_teacher = False
    takes_known_classes = True

    def __init__(self, share: Annotated[float, Field(ge=0, lt=1)] = 0.01) -> None:
        super().__init__()
        self.share = share

    def plan(self, task: Task, plan: Plan) -> None:
        whole = plan.schedule
        if first := int(self.share * task.schedule.epochs):
            left, drops = whole.epochs - first, [drop - first for drop in whole.milestones]
            rest = replace(whole, epochs=left, paper_epochs=left, drops=drops)
            plan.later_stages.insert(0, Stage(plan.images, rest, name="whole", groups=list(plan.groups)))
            plan.schedule = replace(whole, epochs=first, drops=(), cosine=False)
            # Frozen weights would also stop batch norm, so these get no decay and no gradient instead.
            plan.groups.append(Group(_behind_features(task), weight_decay=0))

    def before_update(self, step: Step) -> None:
        if step.stage is step.task.plan and int(self.share * step.task.schedule.epochs):
            for parameter in _behind_features(step.task):
                if parameter.grad is not None:
                    parameter.grad.zero_()


def _behind_features(task: Task) -> list[nn.Parameter]:
    return [*task.network.backbones.parameters(), *task.network.extensions.parameters()]
