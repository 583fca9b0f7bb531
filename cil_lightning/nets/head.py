"""The growing linear head, and the correction of its logits."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from cil_lightning import settings


class Head(nn.Module):
    """Output `views`·c + k is view k of class c. Extra outputs follow, and last one task."""

    def __init__(self, options: settings.Head, features: int) -> None:
        super().__init__()
        self.options = options
        self.classes, self.views = 0, 1
        self.weight = nn.Parameter(torch.empty(0, features))
        self.bias = nn.Parameter(torch.empty(0)) if options.bias else None

    def forward(self, features: Tensor) -> Tensor:
        return F.linear(features, self.weight, self.bias) / self.options.temperature

    def per_class(self, outputs: Tensor) -> Tensor:
        """Of a last dimension with one entry an output, the entries of the upright classes."""
        return outputs[..., : self.classes * self.views : self.views]

    @property
    def class_weights(self) -> Tensor:
        return self.per_class(self.weight.detach().T).T

    @property
    def class_biases(self) -> Tensor:
        return self.weight.new_zeros(self.classes) if self.bias is None else self.per_class(self.bias.detach())

    def grow(self, classes: int) -> None:
        kept = self.classes * self.views if self.options.keep_old_rows else 0
        self.classes = classes
        self._resize(classes * self.views, kept)

    def set_views(self, views: int) -> None:
        if views != self.views:
            extra = len(self.weight) - self.classes * self.views
            self.views = views
            self._resize(self.classes * views + extra, 0)

    def add_outputs(self, count: int) -> None:
        self._resize(len(self.weight) + count, len(self.weight))

    def drop_extra_outputs(self) -> None:
        self._resize(self.classes * self.views, self.classes * self.views)

    def add_features(self, count: int) -> None:
        self._resize(len(self.weight), len(self.weight), count)

    def reset(self) -> None:
        self._resize(len(self.weight), 0)

    def get_extra_state(self) -> list[int]:
        return [self.classes, self.views]

    def set_extra_state(self, state: list[int]) -> None:
        self.classes, self.views = state

    @torch.no_grad()
    def _resize(self, outputs: int, kept: int, added_features: int = 0) -> None:
        old_features = self.weight.shape[1]
        features = old_features + added_features
        bound = math.sqrt(6 / (features + outputs) if self.options.init == "glorot" else 3 / features)
        weight = torch.empty(outputs, features).uniform_(-bound, bound).to(self.weight.device)
        weight[:kept, :old_features] = self.weight[:kept]
        self.weight = nn.Parameter(weight)
        if self.bias is not None:
            self.bias = nn.Parameter(F.pad(self.bias[:kept], (0, outputs - kept)))


class Correction(nn.Module):
    """Maps class logits to corrected ones. Every task starts with the identity."""

    scale: Tensor
    shift: Tensor
    rescue: Tensor

    def __init__(self) -> None:
        super().__init__()
        for name in ("scale", "shift", "rescue"):
            self.register_buffer(name, torch.empty(0))

    def reset(self, classes: int) -> None:
        self.scale, self.shift = self.scale.new_ones(classes), self.scale.new_zeros(classes)
        self.rescue = self.scale.new_ones(0)

    def apply_affine(self, scale: Tensor | float = 1.0, shift: Tensor | float = 0.0) -> None:
        """Follow the present correction by scale · logit + shift."""
        self.scale, self.shift = self.scale * scale, self.shift * scale + shift

    def rescue_old_classes(self, factors: Tensor) -> None:
        """Multiply the old classes' logits by these, but only where a new class would win."""
        self.rescue = factors

    def forward(self, logits: Tensor) -> Tensor:
        logits = logits * self.scale + self.shift
        if old := len(self.rescue):
            rescued = torch.cat([logits[:, :old] * self.rescue, logits[:, old:]], dim=1)
            return torch.where(logits.argmax(1, keepdim=True) >= old, rescued, logits)
        return logits
