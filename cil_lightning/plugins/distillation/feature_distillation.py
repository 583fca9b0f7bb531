"""Feature distillation (PASS, Zhu et al., CVPR 2021): L = ‖f(X) − f_old(X)‖, one norm over the whole batch."""

from pydantic import NonNegativeFloat
from torch import Tensor

from cil_lightning import Plugin, Step, Trait


class FeatureDistillation(Plugin):
    rules_out = (Trait.GROWING_FEATURES,)
    shapes_first_task = False
    takes_known_classes = True
    online = True

    def __init__(self, weight: NonNegativeFloat = 10) -> None:
        super().__init__()
        self.weight = weight

    def loss(self, step: Step) -> dict[str, Tensor]:
        if not step.task.old_classes:
            return {}
        # The sum spans all devices, so the norm keeps its strength. The floor keeps the root's gradient finite.
        squared = step.sum((step.features - step.teacher_features).square().sum(1))
        return {"feature_distillation": self.weight * squared.clamp_min(1e-12).sqrt()}
