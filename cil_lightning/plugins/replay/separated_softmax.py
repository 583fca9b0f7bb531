"""The separated softmax (SS-IL, Ahn et al., ICCV 2021): each batch gains exemplars, and old and new classes never meet.

A new image's cross-entropy covers the new classes, and an exemplar's the old ones.
"""

import torch
from pydantic import PositiveInt
from torch import Tensor

from cil_lightning import Batch, Plugin, Step, Task, Trait


class SeparatedSoftmax(Plugin):
    needs = (Trait.MEMORY, Trait.REPLAY_DRAWS)
    supplies = (Trait.REPLAYED_ROWS,)
    shapes_first_task = False
    uses_teacher = False

    def __init__(self, exemplars: PositiveInt = 32) -> None:
        super().__init__()
        self.exemplars = exemplars

    def transform(self, task: Task, batch: Batch) -> Batch:
        if not task.old_classes:
            return batch
        drawn = task.draw(task.memory, self.exemplars)
        return batch.append(drawn.images, drawn.labels, drawn.classes, drawn.weights)

    def loss(self, step: Step) -> dict[str, Tensor]:
        if old := step.task.old_classes:
            classes = torch.arange(step.task.classes, device=step.task.device)
            step.mask_classes((step.batch.classes < old)[:, None] == (classes < old))
        return {}
