"""The head learns more slowly than what makes the features, as in MOS (Sun et al., AAAI 2025)."""

from pydantic import PositiveFloat

from cil_lightning import Group, Plan, Plugin, Task


class SlowHead(Plugin):
    uses_teacher = False
    takes_known_classes = True
    online = True

    def __init__(self, lr_factor: PositiveFloat = 0.1) -> None:
        super().__init__()
        self.lr_factor = lr_factor

    def plan(self, task: Task, plan: Plan) -> None:
        plan.groups.append(Group(task.network.head.parameters(), lr=plan.schedule.lr * self.lr_factor))
