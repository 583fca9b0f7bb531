"""What makes the features learns more slowly than the head (SLCA, Zhang et al., ICCV 2023)."""

from pydantic import PositiveFloat

from cil_lightning import Group, Plan, Plugin, Task


class SlowLearner(Plugin):
    uses_teacher = False

    def __init__(self, lr_factor: PositiveFloat = 0.01) -> None:
        super().__init__()
        self.lr_factor = lr_factor

    def plan(self, task: Task, plan: Plan) -> None:
        parameters = [*task.network.backbones.parameters(), *task.network.extensions.parameters()]
        plan.groups.append(Group(parameters, lr=plan.schedule.lr * self.lr_factor))
