"""Weight aligning (Zhao et al., CVPR 2020): new classes are scaled by γ = mean old ‖w‖ / mean new ‖w‖."""

import torch

from cil_lightning import Plugin, Task, Trait


class WeightAligning(Plugin):
    """With `in_place`, as in PyCIL, the weights are scaled and not the biases, and the next task starts from them.

    Without, as in "A Tale of Two CILs", whole logits are scaled, and only the next task's teacher keeps that.
    """

    supplies = (Trait.CORRECTION,)
    rules_out = (Trait.COSINE_HEAD,)
    shapes_first_task = False
    uses_teacher = False
    takes_known_classes = True
    online = True

    def __init__(self, in_place: bool = False) -> None:
        super().__init__()
        self.in_place = in_place

    def begin_task(self, task: Task) -> None:
        # The weights change only as the next task begins, so that the head can be scored without the correction too.
        task.network.correction.scales_weights |= self.in_place

    def end_task(self, task: Task) -> None:
        if (old := task.old_classes) and task.new_classes:
            head = task.network.head
            norms = head.class_weights.norm(dim=1)
            scale = torch.ones_like(norms)
            scale[old:] = norms[:old].mean() / norms[old:].mean()
            restored_biases = (1 - scale) * head.class_biases / head.options.temperature
            task.network.correction.apply_affine(scale, restored_biases if self.in_place else 0)
