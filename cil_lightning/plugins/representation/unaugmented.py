"""The task trains on its images as testing sees them. A frozen backbone then reads each of them only once."""

from cil_lightning import Plan, Plugin, Task


class Unaugmented(Plugin):
    uses_teacher = False
    takes_known_classes = True
    online = True

    def plan(self, task: Task, plan: Plan) -> None:
        plan.augment = False
