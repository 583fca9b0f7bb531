"""The rows of one step."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import torch
from torch import Tensor


class Inputs(NamedTuple):
    """Images as they are drawn, before augmentation."""

    pixels: Tensor
    labels: Tensor
    weights: Tensor
    ids: Tensor


@dataclass(frozen=True)
class Batch:
    """Rows to train on. The first `size` × views rows show the `size` drawn images; plugins may append more."""

    images: Tensor  # augmented, in [0, 1]
    labels: Tensor  # the head's output for each row
    classes: Tensor  # the class of the image behind each row
    weights: Tensor  # 0 for a row that only keeps the shape fixed, else 1
    pixels: Tensor  # the drawn images as stored, size×S×S×3 uint8
    ids: Tensor = field(default_factory=lambda: torch.empty(0))  # of the drawn images
    stored: Mapping[str, Tensor] = field(default_factory=dict)  # with the drawn images; zeros for all but exemplars

    @classmethod
    def of(cls, inputs: Inputs, images: Tensor, stored: Mapping[str, Tensor] | None = None) -> "Batch":
        return cls(images, inputs.labels, inputs.labels, inputs.weights, inputs.pixels, inputs.ids, stored or {})

    @property
    def size(self) -> int:
        return len(self.pixels)

    def append(self, images: Tensor, labels: Tensor, classes: Tensor, weights: Tensor) -> "Batch":
        return replace(
            self,
            images=torch.cat([self.images, images]),
            labels=torch.cat([self.labels, labels]),
            classes=torch.cat([self.classes, classes]),
            weights=torch.cat([self.weights, weights]),
        )
