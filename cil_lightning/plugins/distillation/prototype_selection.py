"""Prototype selection (SSRE, Zhu et al., CVPR 2022): images like an old class distil, and the others teach the new.

With s the largest cosine to an old prototype, L = mean (1 − s)·CE + Σ s·‖z − z_old‖.
"""

import torch.nn.functional as F
from pydantic import NonNegativeFloat
from torch import Tensor

from cil_lightning import Plugin, Step, Trait


class PrototypeSelection(Plugin):
    needs = (Trait.PROTOTYPES,)
    shapes_first_task = False
    takes_known_classes = True

    def __init__(self, weight: NonNegativeFloat = 1) -> None:
        super().__init__()
        self.weight = weight

    def loss(self, step: Step) -> dict[str, Tensor]:
        if not step.task.old_classes:
            return {}
        likeness = (F.normalize(step.features.detach()) @ F.normalize(step.task.prototypes.means).T).amax(1)
        step.weigh_cross_entropy(1 - likeness)
        distances = (step.features - step.teacher_features).norm(dim=1)
        return {"feature_distillation": self.weight * step.sum(likeness * distances)}
