import numpy as np
import pytest
import torch
from PIL import Image

from cil_lightning.ops.pillow_resize import pillow_resize, pillow_weights


@pytest.mark.parametrize(("side", "size"), [(32, 224), (32, 112), (28, 224), (64, 84), (5, 7)])
def test_it_gives_pillows_pixels(side, size):
    pixels = np.random.default_rng(side).integers(0, 256, (side, side, 3), np.uint8)
    expected = np.array(Image.fromarray(pixels).resize((size, size), Image.Resampling.BICUBIC))
    found = pillow_resize(torch.from_numpy(pixels).permute(2, 0, 1)[None] / 255, pillow_weights(side, size))
    assert np.array_equal((255 * found[0]).round().permute(1, 2, 0), expected)
