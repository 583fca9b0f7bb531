"""The correction of the head's logits."""

import torch
from torch import Tensor, nn


class Correction(nn.Module):
    """An affine map of the class logits, and then any `steps`. Every task starts with the identity."""

    scale: Tensor
    shift: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("scale", torch.empty(0))
        self.register_buffer("shift", torch.empty(0))
        self.steps = nn.ModuleDict()

    def reset(self, classes: int) -> None:
        self.scale, self.shift = self.scale.new_ones(classes), self.scale.new_zeros(classes)
        self.steps.clear()

    def apply_affine(self, scale: Tensor | float = 1.0, shift: Tensor | float = 0.0) -> None:
        """Follow the present affine map by scale · logit + shift."""
        self.scale, self.shift = self.scale * scale, self.shift * scale + shift

    def forward(self, logits: Tensor) -> Tensor:
        logits = logits * self.scale + self.shift
        for step in self.steps.values():
            logits = step(logits)
        return logits
