"""Batch norm keeps the weights and the running statistics that the first task left."""

from torch.nn.modules.batchnorm import _BatchNorm

from cil_lightning import Plan, Plugin, Task


class FrozenNorm(Plugin):
    shapes_first_task = False
    uses_teacher = False
    takes_known_classes = True
    online = True

    def plan(self, task: Task, plan: Plan) -> None:
        if task.index:
            plan.frozen += [layer for layer in task.network.modules() if isinstance(layer, _BatchNorm)]
