"""Made-up pictures that are enough like photographs for the search for near copies."""

from pathlib import Path

import numpy as np
from PIL import Image

from cil_lightning.data.pictures.decoding import Decoder


def scene(seed, size=32):
    """Blobs of several sizes, as in a photograph."""
    random = np.random.default_rng(seed)
    layers = [Decoder(size).decode(random.integers(0, 256, (side, side, 3), "u1")) for side in (3, 6, 12)]
    return np.mean(layers, 0).astype("u1")


OPTIONS = ("dataset=custom", "backbone=resnet8", "dataset.image_size=32", "split.order=null")


def save(root, numbers, sides=(32,)):
    """Even scenes are of class0 and odd ones of class1, so nothing but having seen one tells its class."""
    for number in numbers:
        (folder := Path(root, f"class{number % 2}")).mkdir(parents=True, exist_ok=True)
        for side in sides:
            Image.fromarray(scene(number)).resize((side, side)).save(folder / f"{number}_{side}.png")
    return root
