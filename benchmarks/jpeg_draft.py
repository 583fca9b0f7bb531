"""What dataset.jpeg_draft saves and changes, on scikit-learn's two photographs enlarged to 24 megapixels."""

import io
import time
import timeit
from functools import partial

import numpy as np
from PIL import Image
from sklearn.datasets import load_sample_images

from cil_lightning.data.pictures.decoding import Decoder


def as_from_a_camera(photograph: np.ndarray) -> bytes:
    """With a sensor's noise, since a smooth JPEG is quicker to decode."""
    large = np.asarray(Image.fromarray(photograph).resize((6000, 4000), Image.Resampling.BICUBIC), np.int16)
    noisy = large + np.random.default_rng(0).integers(-3, 4, (4000, 6000, 1), np.int16)
    Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()


def main() -> None:
    for jpeg in map(as_from_a_camera, load_sample_images().images):
        for size in (64, 256):
            ways = [partial(Decoder(size, jpeg_draft=draft).decode, jpeg) for draft in (False, True)]
            whole, draft = (min(timeit.repeat(way, timer=time.process_time, repeat=3, number=1)) for way in ways)
            change = np.abs(ways[0]().astype(int) - ways[1]()).mean()
            print(f"{size} pixels: {whole:.3f} CPU seconds whole, {draft:.3f} as a draft, {change:.2f} levels apart")


if __name__ == "__main__":
    main()
