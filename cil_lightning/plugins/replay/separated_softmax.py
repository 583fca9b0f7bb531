"""The separated softmax (SS-IL, Ahn et al., ICCV 2021): each batch gains exemplars, and old and new classes never meet.

The cross-entropy of an image covers the task's classes if it is of one, and otherwise the others.
"""

from pydantic import PositiveInt
from torch import Tensor

from cil_lightning import Batch, Plugin, Step, Task, Trait


class SeparatedSoftmax(Plugin):
    needs = (Trait.MEMORY, Trait.REPLAY_DRAWS)
    supplies = (Trait.REPLAYED_ROWS,)
    shapes_first_task = False
    uses_teacher = False
    takes_known_classes = True
    online = True

    def __init__(self, exemplars: PositiveInt = 32) -> None:
        super().__init__()
        self.exemplars = exemplars

    def transform(self, task: Task, batch: Batch) -> Batch:
        if not task.old_classes:
            return batch
        drawn = task.draw(task.memory, self.exemplars)
        return batch.append(drawn.images, drawn.labels, drawn.classes, drawn.weights)

    def loss(self, step: Step) -> dict[str, Tensor]:
        if step.task.old_classes:
            step.mask_classes(step.task.present[step.batch.classes, None] == step.task.present)
        return {}
