"""DER's expandable representation (Yan et al., CVPR 2021): a new backbone a task, with an auxiliary head."""

import torch.nn.functional as F
from pydantic import NonNegativeFloat
from torch import Tensor, nn

from cil_lightning import Demand, Plugin, Step, Task, Trait, Traits


class Expansion(Plugin):
    supplies = (Trait.GROWING_FEATURES,)
    rules_out: Traits = (Trait.FROZEN_BACKBONE, Trait.PROTOTYPES)
    shapes_first_task = False
    uses_teacher = False
    takes_known_classes = True
    online = True

    def __init__(self, auxiliary_weight: NonNegativeFloat = 1) -> None:
        super().__init__()
        self.auxiliary_weight = auxiliary_weight

    def add_demand(self, demand: Demand) -> None:
        demand.backbones = demand.task_index + 1

    def begin_task(self, task: Task) -> None:
        if task.old_classes:
            self.expand(task)
            self.auxiliary = nn.Linear(task.network.backbone_width, len(task.present_classes) + 1)

    def expand(self, task: Task) -> None:
        network = task.network
        network.freeze()
        network.set_backbones([*network.backbones, network.copy_backbone()])

    def loss(self, step: Step) -> dict[str, Tensor]:
        if not step.task.old_classes:
            return {}
        outputs = self.auxiliary(step.features[:, -self.auxiliary.in_features :])
        # All classes that the task has no images of share output 0.
        labels = (step.task.present.cumsum(0) * step.task.present)[step.batch.classes]
        return {"auxiliary": self.auxiliary_weight * step.mean(F.cross_entropy(outputs, labels, reduction="none"))}

    def end_task(self, task: Task) -> None:
        if task.old_classes:
            del self.auxiliary
