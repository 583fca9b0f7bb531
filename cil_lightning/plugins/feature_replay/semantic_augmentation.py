"""Semantic augmentation (IL2A, Zhu et al., NeurIPS 2021): the head classifies old means as if under their own noise.

Output c of class y's mean gains (spread / 2)·(w_c − w_y)ᵀ Σ_y (w_c − w_y), where w is a row over the temperature. The
paper adds its ratio of 2.5 before a temperature of 0.1, which is a spread of 0.25; this form holds at any temperature.
"""

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat
from torch import Tensor

from cil_lightning import ClassGaussians, Plugin, Step, Task, Trait


class SemanticAugmentation(Plugin):
    rules_out = (Trait.GROWING_FEATURES, Trait.COSINE_HEAD)
    shapes_first_task = False
    uses_teacher = False
    takes_known_classes = True
    class_tensors = ("gaussians.means", "gaussians.covariances")

    def __init__(self, weight: NonNegativeFloat = 10, spread: NonNegativeFloat = 0.25) -> None:
        super().__init__()
        self.weight, self.spread = weight, spread
        self.gaussians = ClassGaussians()

    def loss(self, step: Step) -> dict[str, Tensor]:
        task, head = step.task, step.task.network.head
        if not (old := task.old_classes):
            return {}
        outputs = task.classes * head.views
        rows = head.weight[:outputs] / head.options.temperature
        gaps = rows - rows[: old * head.views : head.views, None]
        variances = (gaps @ self.gaussians.covariances * gaps).sum(2)
        logits = head(self.gaussians.means)[:, :outputs] + self.spread / 2 * variances
        classes = torch.randint(old, (step.batch.size,), device=task.device)
        logits = task.within_tasks(logits[classes], classes)
        return {"prototype": self.weight * F.cross_entropy(logits, classes * head.views)}

    def end_task(self, task: Task) -> None:
        self.gaussians.update(task, task.statistics())
