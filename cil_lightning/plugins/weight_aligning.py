"""Weight aligning (Zhao et al., CVPR 2020): new classes are scaled by γ = mean old ‖w‖ / mean new ‖w‖."""

import torch

from cil_lightning import Plugin, Task, Trait


class WeightAligning(Plugin):
    """New biases are scaled too. `head.bias=false` gives the variant without any."""

    supplies = (Trait.CORRECTION,)
    rules_out = (Trait.COSINE_HEAD,)
    shapes_first_task = False
    uses_teacher = False

    def end_task(self, task: Task) -> None:
        if old := task.old_classes:
            norms = task.network.head.class_weights.norm(dim=1)
            scale = torch.ones_like(norms)
            scale[old:] = norms[:old].mean() / norms[old:].mean()
            task.network.correction.apply_affine(scale=scale)
