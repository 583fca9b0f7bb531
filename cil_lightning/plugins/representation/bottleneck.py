"""A linear layer that narrows the features, so that a class's covariance has full rank (AdaGauss)."""

from pydantic import PositiveInt
from torch import nn

from cil_lightning import Plugin, Task, Trait


class Bottleneck(Plugin):
    rules_out = (Trait.GROWING_FEATURES,)
    uses_teacher = False
    takes_known_classes = True
    online = task_free = True

    def __init__(self, width: PositiveInt = 64) -> None:
        super().__init__()
        self.width = width

    def begin_task(self, task: Task) -> None:
        if not task.index:
            layer = nn.Linear(task.network.width, self.width)
            nn.init.kaiming_normal_(layer.weight, mode="fan_out")
            task.network.attach("bottleneck", layer)
