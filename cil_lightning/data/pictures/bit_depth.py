"""Brings grey pictures of more than 8 bits to 8, on one scale for a whole data set."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image

from cil_lightning.common.errors import UserError
from cil_lightning.config.settings import GreyRange

# A scale that leaves a data set fewer of the 256 levels than this is replaced by one fitted to it.
FEWEST_LEVELS = 32


class Levels(NamedTuple):
    """The grey levels of one picture. `low` and `high` leave out a thousandth each, such as hot pixels."""

    is_float: bool
    least: float
    low: float
    high: float
    most: float


class GreyScale:
    """`full` is all of 16 bits, or 0 to 1 for floats. So is `auto`, which also notes each picture's levels."""

    def __init__(self, scale: GreyRange = "auto", measuring: bool = False, checking: bool = True) -> None:
        """`checking` refuses pictures that were made for another scale than the given one."""
        self.scale, self.measuring, self.checking = scale, measuring, checking
        self.seen: list[Levels] = []
        self._dark: set[bool] = set()  # whether each picture was

    def to_8_bits(self, image: Image.Image) -> Image.Image:
        # Pillow's own conversion clips instead of scaling.
        if not (image.mode.startswith("I") or image.mode == "F"):
            return image
        values, is_float = np.asarray(image, np.float64), image.mode == "F"
        if self.scale != "full" and not np.isfinite(values).all():
            raise ValueError("some of its levels are not finite")
        if self.scale == "auto":
            levels = Levels(is_float, *np.quantile(values, [0, 0.001, 0.999, 1], method="nearest").tolist())
            if self.measuring:
                self.seen.append(levels)
            elif levels.most > 1 if is_float else 0 < levels.most < 256:
                raise ValueError(f"its grey levels reach {levels.most:g}, and the run has no scale for such pictures")
        if isinstance(self.scale, str):
            values = (np.asarray(image) * 255.0).round() if is_float else values // 256
        else:
            black, white = self.scale
            values = np.floor((values - black) * 256 / (white - black))
            self._dark.add(bool(values.max() < FEWEST_LEVELS / 2))
            if self.checking and np.median(values) > 2 * 256:
                raise ValueError(
                    f"most of its levels are far above the run's white of {white:g}; save it on that scale"
                )
        return Image.fromarray(values.clip(0, 255).astype(np.uint8))

    def refuse_darkness(self) -> None:
        """One dark picture may be meant so, but not all of them."""
        if self.checking and self._dark == {True}:
            raise UserError(
                f"On the run's scale, dataset.grey_range={list(self.scale)}, all these deep grey images would be "
                "nearly black. Save them on that scale."
            )

    def refuse_dark_colour(self, image: Image.Image) -> None:
        """Of a colour picture's 16 bits Pillow reads the upper 8, so no scale can be applied."""
        deep = image.mode.startswith(("RGB", "LA")) and ";16" in str(getattr(image, "tile", ""))
        if deep and self.scale != "full" and np.asarray(image.convert("RGB")).max() < 16:
            raise ValueError("it has 16-bit colour but uses only the lowest levels, and would turn black; save 8 bits")


def fit_scale(pictures: list[Levels]) -> GreyRange:
    """The fewest bits that hold the levels, so that a deeper copy of an 8-bit picture gives the same pixels."""
    is_float, least, lows, highs, most = np.array(pictures, np.float64).T
    unit = is_float.any() and most[is_float > 0].max() <= 1
    if unit and not is_float.all():
        return "full"
    low, high = np.quantile(lows, 0.01, method="nearest"), np.quantile(highs, 0.99, method="nearest")
    if low == high:
        low, high = least.min(), most.max()
    # The second is for data whose brightest pixels are strays.
    for top in (most.max(), high):
        white = 1 if unit else 2 ** max(8, math.ceil(math.log2(max(top, 0) + 1)))
        if low >= 0 and (low == high or high - low >= white * FEWEST_LEVELS / 256):
            return 0, white
    return float(low), float(max(high, np.nextafter(low, math.inf)))
