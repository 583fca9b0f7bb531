"""LUCIR's margin ranking (Hou et al., CVPR 2019, eq. 8): an exemplar's own cosine must lead those of new classes.

L is the mean of max(0, margin − cos_y + cos_k), over the exemplars and the `rivals` best other classes k of the task.
"""

import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor

from cil_lightning import Plugin, Step, Trait


class MarginRanking(Plugin):
    needs = (Trait.COSINE_HEAD, Trait.OLD_IMAGES)
    shapes_first_task = False
    uses_teacher = False
    takes_known_classes = True
    online = True

    def __init__(self, weight: NonNegativeFloat = 1, margin: NonNegativeFloat = 0.5, rivals: PositiveInt = 2) -> None:
        super().__init__()
        self.weight, self.margin, self.rivals = weight, margin, rivals

    def loss(self, step: Step) -> dict[str, Tensor]:
        task, head, batch = step.task, step.network.head, step.batch
        if not task.old_classes:
            return {}
        cosines = step.outputs * head.options.temperature / head.get_parameter("scale")
        others = task.present & (batch.classes[:, None] != torch.arange(task.classes, device=task.device))
        count = min(self.rivals, len(task.present_classes))
        rivals = head.per_class(cosines).masked_fill(~others, -1e4).topk(count).values
        shortfall = (self.margin - cosines.gather(1, batch.labels[:, None]) + rivals).relu().mean(1)
        exemplars = (batch.classes < task.old_classes).float()
        return {"margin_ranking": self.weight * step.sum(shortfall * exemplars) / step.sum(exemplars).clamp_min(1)}
