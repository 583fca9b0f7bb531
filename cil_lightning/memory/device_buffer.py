"""Exemplars on the device, from which a step draws with fixed shapes."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from cil_lightning.data.batch import Inputs


@dataclass
class DeviceBuffer:
    """Exemplars on the device, with their ids and stored values."""

    pixels: Tensor
    labels: Tensor
    ids: Tensor
    values: Mapping[str, Tensor]
    filled: Tensor | int  # how many of the leading rows hold an exemplar

    def draw(self, count: int) -> tuple[Inputs, dict[str, Tensor]]:
        """Without replacement. While there are too few, they repeat at weight 0."""
        slots = torch.arange(len(self.labels), device=self.labels.device)
        count = min(count, len(slots))
        order = (torch.rand(len(slots), device=slots.device) + 2 * (slots >= self.filled)).argsort()
        present = slots[:count] < self.filled
        rows = order[slots[:count] % present.sum().clamp_min(1)]
        inputs = Inputs(self.pixels[rows], self.labels[rows], present.float(), self.ids[rows])
        return inputs, {name: values[rows] for name, values in self.values.items()}

    def values_of(self, ids: Tensor) -> dict[str, Tensor]:
        """Zeros for an image that is no exemplar."""
        found, rows = ((ids[:, None] == self.ids) & (ids[:, None] >= 0)).float().max(1)
        return {
            name: values[rows].masked_fill((found == 0).view(-1, *[1] * (values.ndim - 1)), 0)
            for name, values in self.values.items()
        }


def widened(values: Tensor, width: int) -> Tensor:
    """Values with one entry a class get zeros for the classes that came after them."""
    return F.pad(values, (0, max(0, width - values.shape[-1]))) if values.ndim > 1 else values
