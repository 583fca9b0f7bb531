"""Pooled outputs distillation (PODNet, Douillard et al., ECCV 2020, eq. 6 to 8), weighed by √(C/K).

Each stage's map is squared, summed along its rows and along its columns, and normalised. The features follow by cosine.
"""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat
from torch import Tensor

from cil_lightning import Outline, Plugin, Step, Task, Trait, UserError


class PooledDistillation(Plugin):
    """`layers` are by default the ends of the backbone's stages."""

    rules_out = (Trait.GROWING_FEATURES,)
    shapes_first_task = False
    takes_known_classes = True
    online = True
    class_tensors = ()

    def __init__(
        self, weight: NonNegativeFloat = 5, flat_weight: NonNegativeFloat = 1, layers: Sequence[str] = ()
    ) -> None:
        super().__init__()
        self.weight, self.flat_weight, self.layers = weight, flat_weight, list(layers)

    def check(self, outline: Outline) -> None:
        network = outline.network
        maps = dict.fromkeys(self.layers or network.stages)
        network.features(torch.zeros(2, 3, network.size, network.size), maps=maps)
        if not maps or not all(isinstance(one, Tensor) and one.ndim == 4 for one in maps.values()):
            raise UserError(
                "pooled_distillation needs layers that put out N×C×H×W maps. Choose a convolutional backbone, or "
                "name them in method.plugins.pooled_distillation.layers."
            )

    def begin_task(self, task: Task) -> None:
        self.layers = self.layers or task.network.stages
        if task.old_classes:
            task.watch(*self.layers)

    def loss(self, step: Step) -> dict[str, Tensor]:
        task = step.task
        if not task.old_classes:
            return {}
        gaps = [(pooled(step.maps[name]) - pooled(step.teacher_maps[name])).norm(dim=1) for name in self.layers]
        turned = 1 - F.cosine_similarity(step.features, step.teacher_features)
        factor = math.sqrt(task.classes / len(task.present_classes))
        return {
            "pod_spatial": factor * self.weight * step.mean(torch.stack(gaps).mean(0)),
            "pod_flat": factor * self.flat_weight * step.mean(turned),
        }


def pooled(maps: Tensor) -> Tensor:
    squares = maps.square()
    return F.normalize(torch.cat([squares.sum(3).flatten(1), squares.sum(2).flatten(1)], dim=1), dim=1)
