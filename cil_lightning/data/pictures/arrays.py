"""Pictures from NumPy arrays and torch tensors."""

from collections.abc import Iterator

import numpy as np
from PIL import Image
from torch import Tensor

from cil_lightning.common.errors import UserError

CHANNELS = (1, 3, 4)
# Resizing and colour changes overshoot a little.
SLACK = 0.01


def pictures_of(values: np.ndarray | Tensor) -> Iterator[Image.Image]:
    """One picture or a batch. Where either end could be the channels, an array's are last and a tensor's first."""
    if from_torch := isinstance(values, Tensor):
        values = values.detach().cpu()
        values = (values.float() if values.is_floating_point() else values).numpy()
    assert isinstance(values, np.ndarray)
    shape = values.shape
    first, last = (values.ndim > 2 and shape[axis] in CHANNELS for axis in (-3, -1))
    # N×H×W is refused, as three grey pictures could not be told from one in colour.
    if values.ndim not in (2, 3, 4) or (values.ndim > 2 and not (first or last)) or 0 in shape[-2:]:
        raise UserError(
            f"An array of shape {shape} is no picture. Give H×W, H×W×3 or 3×H×W, or a batch with a channel axis, "
            "such as N×1×H×W for grey ones."
        )
    if first and (from_torch or not last):
        values = np.moveaxis(values, -3, -1)
    elif values.ndim == 2:
        values = values[..., None]
    for one in values if values.ndim == 4 else [values]:
        yield Image.fromarray(np.ascontiguousarray(_levels(one[..., 0] if one.shape[2] == 1 else one)))


def _levels(values: np.ndarray) -> np.ndarray:
    if values.dtype == np.uint8 or (values.dtype == np.uint16 and values.ndim == 2):
        return values
    if values.dtype.kind not in "fiub":
        raise UserError(f"An array of {values.dtype} is no picture.")
    top = 255 if values.dtype.kind in "iu" else 1
    low, high = float(values.min()), float(values.max())
    if not (low >= -SLACK and high <= top + SLACK):
        raise UserError(
            f"A picture of {values.dtype} must lie in [0, {top}], not [{low:g}, {high:g}]. Give it as it is, "
            "without normalisation: floats from 0 to 1, or uint8."
        )
    return np.rint(np.clip(values.astype(np.float64), 0, top) * (255 / top)).astype(np.uint8)
