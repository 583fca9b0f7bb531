"""The logit-adjusted softmax (Huang et al., arXiv:2311.06460): in training, a logit gains its class's log frequency.

That term absorbs the bias towards new classes, without being told where a task ends. The frequency is a moving average
of the class's rows in a step's batch, added ones too. With `rate=1` it is the present step's, as in the authors' code.
"""

from typing import Annotated

import torch
import torch.nn.functional as F
from pydantic import Field
from torch import Tensor

from cil_lightning import Plugin, Step, Task

# In place of a frequency of 0, so that the loss stays finite in a row that only pads the batch.
ABSENT = 1e-30


class LogitAdjustment(Plugin):
    uses_teacher = False
    takes_known_classes = True
    online = task_free = True
    class_tensors = ("frequencies",)
    frequencies: Tensor

    def __init__(self, rate: Annotated[float, Field(gt=0, le=1)] = 1.0) -> None:
        super().__init__()
        self.rate = rate
        self.register_buffer("frequencies", torch.zeros(0))

    def begin_task(self, task: Task) -> None:
        self.frequencies = F.pad(self.frequencies, (0, task.classes - len(self.frequencies)))

    def loss(self, step: Step) -> dict[str, Tensor]:
        rows = torch.zeros_like(self.frequencies).index_add_(0, step.batch.classes, step.batch.weights)
        step.shift_logits(self.frequencies.lerp_(step.task.sum(rows), self.rate).clamp_min(ABSENT).log())
        return {}
