"""The correction of the head's logits."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from cil_lightning.nets.head import Head


class Correction(nn.Module):
    """An affine map of the class logits, and then any `steps`. By default a task starts with the identity."""

    scale: Tensor
    shift: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("scale", torch.empty(0))
        self.register_buffer("shift", torch.empty(0))
        self.steps = nn.ModuleDict()
        # Plugins may set these two in `begin_task`.
        self.scales_weights = False  # the next task starts with the scale multiplied into the head's weights
        self.kept = False  # the affine map stays for later tasks, and acts in their training too

    @torch.no_grad()
    def end(self, head: Head) -> None:
        """End the last task's correction, before the head grows for the next."""
        if self.scales_weights:
            head.rows_of(head.classes)[0].unflatten(0, (head.classes, -1)).mul_(self.scale[:, None, None])
            self.scale = torch.ones_like(self.scale)
        if not self.kept:
            self.scale, self.shift = self.scale[:0], self.shift[:0]
        self.steps.clear()

    def grow(self, classes: int) -> None:
        added = (0, classes - len(self.scale))
        self.scale, self.shift = F.pad(self.scale, added, value=1), F.pad(self.shift, added)

    def apply_affine(self, scale: Tensor | float = 1.0, shift: Tensor | float = 0.0) -> None:
        """Follow the present affine map by scale · logit + shift."""
        self.scale, self.shift = self.scale * scale, self.shift * scale + shift

    def in_training(self, outputs: Tensor, head: Head) -> Tensor:
        return outputs * head.per_output(self.scale, 1) + head.per_output(self.shift, 0) if self.kept else outputs

    def forward(self, logits: Tensor) -> Tensor:
        logits = logits * self.scale + self.shift
        for step in self.steps.values():
            logits = step(logits)
        return logits
