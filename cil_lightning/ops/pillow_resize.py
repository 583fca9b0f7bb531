"""Pillow's bicubic resizing of 8-bit images, bit for bit and on any device. Pretrained models notice its rounding."""

import torch
import torch.nn.functional as F
from torch import Tensor

from cil_lightning.ops.moments import to_float64

ONE = 2**22  # in Pillow's fixed-point weights, whose sums float64 holds exactly


def pillow_weights(side: int, size: int) -> Tensor:
    """side×size whole numbers."""
    identity = torch.eye(side, dtype=torch.float64)[None, None]
    return (F.interpolate(identity, (side, size), mode="bicubic", antialias=True)[0, 0] * ONE).round().int()


def pillow_resize(images: Tensor, weights: Tensor) -> Tensor:
    """Of square images in [0, 1]: first along their rows, and then along their columns."""
    levels, matrix = _whole(to_float64(images) * 255), to_float64(weights) / ONE
    return (_whole(matrix.T @ _whole(levels @ matrix)) / 255).to(images)


def _whole(levels: Tensor) -> Tensor:
    """Gradients pass as if nothing were rounded."""
    return (levels.detach() + 0.5).floor().clamp(0, 255) + (levels - levels.detach())
