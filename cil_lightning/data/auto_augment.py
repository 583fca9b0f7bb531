"""AutoAugment's CIFAR policy (Cubuk et al., CVPR 2019) and TrivialAugment (Müller and Hutter, ICCV 2021).

Shapes are fixed: every operation runs on the whole batch, and each image keeps the result of the one that it drew.
"""

import math
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torchvision import transforms

from cil_lightning.ops import colour
from cil_lightning.ops.geometry import uniform


def _warp(images: Tensor, *rows: Tensor | float) -> Tensor:
    """Sample at an affine map of the coordinates, which run from −1 to 1."""
    steps = (torch.arange(images.shape[-1], device=images.device) * 2 + 1) / images.shape[-1] - 1
    x, y = steps.view(1, 1, 1, -1), steps.view(1, 1, -1, 1)
    a, b, c, d, e, f = rows
    grid = torch.stack(torch.broadcast_tensors(a * x + b * y + c, d * x + e * y + f), dim=4)[:, 0]
    return F.grid_sample(images, grid, mode="nearest", align_corners=False)


def _rotate(images: Tensor, degrees: Tensor) -> Tensor:
    angle = degrees * (math.pi / 180)
    return _warp(images, angle.cos(), -angle.sin(), 0, angle.sin(), angle.cos(), 0)


def _sharpness(images: Tensor, amount: Tensor) -> Tensor:
    smooth = images.clone()
    smooth[..., 1:-1, 1:-1] = (9 * F.avg_pool2d(images, 3, 1) + 4 * images[..., 1:-1, 1:-1]) / 13
    return colour.blend(images, smooth, 1 + amount)


def _auto_contrast(images: Tensor, _: Tensor) -> Tensor:
    low, high = images.amin((2, 3), keepdim=True), images.amax((2, 3), keepdim=True)
    return torch.where(high > low, (images - low) / (high - low).clamp_min(1e-6), images)


def _equalize(images: Tensor, _: Tensor) -> Tensor:
    levels = (images * 255).round().long().flatten(2)
    histogram = levels.new_zeros(*levels.shape[:2], 256).scatter_add_(2, levels, torch.ones_like(levels))
    step = (levels.shape[2] - histogram.gather(2, levels.amax(2, keepdim=True))) // 255
    table = ((histogram.cumsum(2) - histogram + step // 2) // step.clamp_min(1)).clamp_max(255)
    return torch.where(step > 0, table.gather(2, levels), levels).view(images.shape) / 255


def _posterize(images: Tensor, bits: Tensor) -> Tensor:
    step = (8 - bits.round().clamp(0, 8)).exp2()
    return ((images * 255).round() / step).floor() * step / 255


OPERATIONS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "AutoContrast": _auto_contrast,
    "Brightness": lambda images, amount: colour.brightness(images, 1 + amount),
    "Color": lambda images, amount: colour.saturation(images, 1 + amount),
    "Contrast": lambda images, amount: colour.contrast(images, 1 + amount),
    "Equalize": _equalize,
    "Identity": lambda images, _: images,
    "Invert": lambda images, _: 1 - images,
    "Posterize": _posterize,
    "Rotate": _rotate,
    "Sharpness": _sharpness,
    "ShearX": lambda images, amount: _warp(images, 1, amount, amount, 0, 1, 0),
    "ShearY": lambda images, amount: _warp(images, 1, 0, 0, amount, 1, amount),
    "Solarize": lambda images, level: torch.where((images * 255).round() >= level, 1 - images, images),
    "TranslateX": lambda images, shift: _warp(images, 1, 0, -2 * shift.trunc() / images.shape[-1], 0, 1, 0),
    "TranslateY": lambda images, shift: _warp(images, 1, 0, 0, 0, 1, -2 * shift.trunc() / images.shape[-1]),
}


class AutoAugment(nn.Module):
    """Applies a randomly drawn sub-policy to each image of a batch."""

    table: Tensor

    def __init__(self, size: int, trivial: bool = False) -> None:
        super().__init__()
        if trivial:  # One operation at any of 31 strengths.
            space = transforms.TrivialAugmentWide()._augmentation_space(31)
            policies = [[(name, 1, level if space[name][0].ndim else None)] for name in space for level in range(31)]
        else:
            reference = transforms.AutoAugment(transforms.AutoAugmentPolicy.CIFAR10)
            space, policies = reference._augmentation_space(10, (size, size)), reference.policies
        self.names = sorted({name for policy in policies for name, _, _ in policy})
        table = [
            [
                [self.names.index(name), chance, 0 if level is None else space[name][0][level], space[name][1]]
                for name, chance, level in policy
            ]
            for policy in policies
        ]
        self.register_buffer("table", torch.tensor(table, dtype=torch.float32), persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        drawn = self.table[torch.randint(len(self.table), (len(images),), device=images.device)]
        for stage in drawn.unbind(1):
            operation, chance, amount, signed = stage[:, :, None, None, None].unbind(1)
            amount = torch.where(signed * uniform(images, 0, 1, 1, 1, 1) > 0.5, -amount, amount)
            operation = torch.where(uniform(images, 0, 1, 1, 1, 1) < chance, operation, -1)
            for index, name in enumerate(self.names):
                images = torch.where(operation == index, OPERATIONS[name](images, amount), images)
        return images
