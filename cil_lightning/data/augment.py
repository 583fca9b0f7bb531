"""Training augmentation, in batches on the device, with each image's own random parameters."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from cil_lightning.config.settings import Dataset
from cil_lightning.ops import colour, geometry
from cil_lightning.ops.colour import to_unit_range
from cil_lightning.ops.compile_marks import compilable


class Augmentation(nn.Module):
    """Turns stored pixels into randomly changed training images, as `dataset.augment` says."""

    fill: Tensor

    def __init__(self, dataset: Dataset) -> None:
        super().__init__()
        options = dataset.augment
        self.size, self.pad, self.flip = dataset.view_size, options.pad, options.flip
        self.resized_crop, self.brightness, self.reflect = options.resized_crop, options.brightness, options.reflect
        fill = torch.tensor(dataset.mean) if options.pad_with_mean else torch.zeros(3)
        self.register_buffer("fill", fill[: dataset.channels].view(1, -1, 1, 1), persistent=False)
        self.policy: nn.Module = nn.Identity()
        self.own: Callable[[Tensor], Tensor] | None = None  # Only a run that trains imports it.
        if options.auto_augment:
            from cil_lightning.data.auto_augment import AutoAugment

            self.policy = AutoAugment(self.size, options.auto_augment == "trivial")

    def forward(self, pixels: Tensor) -> Tensor:
        """Stored uint8 pixels → cropped images in [0, 1]."""
        images = self.policy(_augment(self, pixels))
        return self.own(images) if self.own else images

    def centre(self, pixels: Tensor) -> Tensor:
        """The same without any random change."""
        return geometry.centre_crop(to_unit_range(pixels), self.size)


@compilable
def _augment(options: Augmentation, pixels: Tensor) -> Tensor:
    images = to_unit_range(pixels)
    if options.resized_crop:
        images = geometry.resized_crop(images, options.size, 0.08, flip=False)
    images = geometry.centre_crop(images, options.size)
    if options.pad or options.flip:
        images = geometry.shift_and_flip(images - options.fill, options.pad, options.flip, options.reflect)
        images = images + options.fill
    if change := options.brightness:
        images = colour.brightness(images, geometry.uniform(images, 1 - change, 1 + change, 1, 1, 1))
    return images
