"""Weight aligning (Zhao et al., CVPR 2020): new classes are scaled by γ = mean old ‖w‖ / mean new ‖w‖."""

import torch

from cil_lightning.core.plugin import Plugin
from cil_lightning.core.task import Task


class WeightAligning(Plugin):
    """New biases are scaled too. `head.bias=false` gives the variant without any."""

    supplies = ("correction",)
    shapes_first_task = False

    def end_task(self, task: Task) -> None:
        if old := task.old_classes:
            norms = task.network.head.class_weights.norm(dim=1)
            scale = torch.ones_like(norms)
            scale[old:] = norms[:old].mean() / norms[old:].mean()
            task.network.correction.apply_affine(scale=scale)
