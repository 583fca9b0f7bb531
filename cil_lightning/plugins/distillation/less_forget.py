"""LUCIR's less-forget constraint (Hou et al., CVPR 2019, eq. 6 and 7): L = λ·√(old / new)·(1 − cos(z, z_old))."""

import torch.nn.functional as F
from pydantic import NonNegativeFloat
from torch import Tensor

from cil_lightning import Plugin, Step, Trait


class LessForget(Plugin):
    rules_out = (Trait.GROWING_FEATURES,)
    shapes_first_task = False
    takes_known_classes = True
    online = True

    def __init__(self, weight: NonNegativeFloat = 5) -> None:
        super().__init__()
        self.weight = weight

    def loss(self, step: Step) -> dict[str, Tensor]:
        if not step.task.old_classes:
            return {}
        weight = self.weight * (step.task.old_classes / len(step.task.present_classes)) ** 0.5
        return {"less_forget": weight * step.mean(1 - F.cosine_similarity(step.features, step.teacher_features))}
