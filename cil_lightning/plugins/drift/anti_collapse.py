"""AdaGauss's anti-collapse loss (Rypeść et al., NeurIPS 2024) raises each feature's own spread in a batch to 1."""

from pydantic import NonNegativeFloat
from torch import Tensor

from cil_lightning import Plugin, Step, ops

from .adagauss import anti_collapse


class AntiCollapse(Plugin):
    """It acts on as many features as the batch has rows, less one."""

    uses_teacher = False
    takes_known_classes = True
    online = task_free = True

    def __init__(self, weight: NonNegativeFloat = 1) -> None:
        super().__init__()
        self.weight = weight

    def loss(self, step: Step) -> dict[str, Tensor]:
        value = anti_collapse(step.covariance(ops.to_float64(step.features)))
        return {"anti_collapse": self.weight * value.float().to(step.task.device)}
