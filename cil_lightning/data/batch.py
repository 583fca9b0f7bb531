"""The rows of one step."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor

from cil_lightning.common.errors import UserError


class Inputs(NamedTuple):
    """Images as they are drawn, before augmentation."""

    pixels: Tensor
    labels: Tensor
    weights: Tensor
    ids: Tensor


class NotStored(UserError, KeyError):
    """A value was read that no exemplar has yet."""

    __str__ = Exception.__str__  # KeyError's would put the message in quotes.


class StoredValues(dict[str, Tensor]):
    """The values stored with a batch's images, by name."""

    def __missing__(self, name: str) -> Tensor:
        raise NotStored(
            f"A plugin read batch.stored['{name}'], but nothing is stored under that name yet. Values that `end_task` "
            f"gives to `task.memory.store` are there from the next task on, so check `'{name}' in batch.stored` first."
        )


@dataclass(frozen=True)
class Batch:
    """Rows to train on. The first `size` × views rows show the `size` drawn images; plugins may append more."""

    images: Tensor  # augmented, in [0, 1]
    labels: Tensor  # the head's output for each row
    classes: Tensor  # the class of the image behind each row
    weights: Tensor  # 0 for a row that only keeps the shape fixed, else 1
    pixels: Tensor  # the drawn images as stored, size×S×S×3 uint8
    ids: Tensor  # of the drawn images
    stored: Mapping[str, Tensor]  # with the drawn images; zeros for all but exemplars

    @classmethod
    def of(cls, inputs: Inputs, images: Tensor, stored: Mapping[str, Tensor] | None = None) -> "Batch":
        return cls(
            images, inputs.labels, inputs.labels, inputs.weights, inputs.pixels, inputs.ids, StoredValues(stored or {})
        )

    @property
    def size(self) -> int:
        return len(self.pixels)

    def take(self, rows: Tensor | slice) -> "Batch":
        """Some of the drawn images, of a batch that has one row for each."""
        if len(self.labels) != self.size:
            raise UserError(
                "A plugin chose rows of a batch that another has added rows to. Take them from `step.drawn`, or give "
                "the plugin `transform_order = -1`."
            )
        tensors = (self.images, self.labels, self.classes, self.weights, self.pixels, self.ids)
        stored = StoredValues({name: values[rows] for name, values in self.stored.items()})
        return Batch(*(one[rows] for one in tensors), stored)  # type: ignore[call-arg, arg-type]

    def append(self, images: Tensor, labels: Tensor, classes: Tensor, weights: Tensor) -> "Batch":
        return replace(
            self,
            images=torch.cat([self.images, images]),
            labels=torch.cat([self.labels, labels]),
            classes=torch.cat([self.classes, classes]),
            weights=torch.cat([self.weights, weights]),
        )
