"""What makes the features learns more slowly than the head (SLCA, Zhang et al., ICCV 2023)."""

from pydantic import PositiveFloat
from torch import nn

from cil_lightning import Group, Plan, Plugin, Task


class SlowLearner(Plugin):
    """`reset_norm` starts a transformer's last LayerNorm, its layer `norm`, anew, as SLCA's authors do."""

    uses_teacher = False
    takes_known_classes = True
    online = True

    def __init__(self, lr_factor: PositiveFloat = 0.01, reset_norm: bool = False) -> None:
        super().__init__()
        self.lr_factor, self.reset_norm = lr_factor, reset_norm

    def begin_task(self, task: Task) -> None:
        norm = getattr(task.network.backbones[0], "norm", None)
        if self.reset_norm and not task.index and isinstance(norm, nn.LayerNorm):
            norm.reset_parameters()
            norm.eps = 1e-5  # A new layer's, where timm's transformers have 1e-6.

    def plan(self, task: Task, plan: Plan) -> None:
        parameters = [*task.network.backbones.parameters(), *task.network.extensions.parameters()]
        plan.groups.append(Group(parameters, lr=plan.schedule.lr * self.lr_factor))
