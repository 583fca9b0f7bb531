"""Turns a picture, however it was saved, into a square of 8-bit RGB."""

import io
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image, ImageOps

# The largest pixel-shift cameras write about 400 megapixels.
MAX_PIXELS = 500_000_000
# Pillow's own limit is below that of real cameras; `decode` checks ours from the header.
Image.MAX_IMAGE_PIXELS = None
# HEIC is listed so that such photographs are reported as unreadable, not passed over as litter.
SUFFIXES = {
    ".avif",
    ".bmp",
    ".gif",
    ".heic",
    ".heif",
    ".jfif",
    ".jpeg",
    ".jpg",
    ".png",
    ".ppm",
    ".tif",
    ".tiff",
    ".webp",
}
LITTER_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "__pycache__"}

Picture = Path | bytes | np.ndarray | Image.Image
T = TypeVar("T")


def is_litter(name: str) -> bool:
    return name.startswith(".") or name in LITTER_FOLDERS


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk


def find_pictures(folder: Path, _above: tuple[str, ...] = ()) -> Iterator[Path]:
    """Every picture below a folder, in bounded memory: names are sorted 10,000 at a time."""
    real = os.path.realpath(folder)
    if real in _above:
        return
    with os.scandir(folder) as entries:
        for chunk in chunks(entries, 10_000):
            for entry in sorted(chunk, key=lambda entry: entry.name):
                if is_litter(entry.name):
                    continue
                if entry.is_dir():
                    yield from find_pictures(Path(entry.path), (*_above, real))
                elif os.path.splitext(entry.name)[1].lower() in SUFFIXES:
                    yield Path(entry.path)


def decode(picture: Picture, size: int, resize: str) -> np.ndarray:
    if isinstance(picture, Path | bytes):
        with Image.open(io.BytesIO(picture) if isinstance(picture, bytes) else picture) as opened:
            return decode(opened, size, resize)
    image = Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
    if image.width * image.height > MAX_PIXELS:
        raise ValueError(f"{image.width}×{image.height} pixels is past the limit of {MAX_PIXELS // 10**6} megapixels")
    image = _to_rgb(ImageOps.exif_transpose(image))
    if image.size != (size, size):
        square = (size, size)
        image = ImageOps.fit(image, square) if resize == "crop" else image.resize(square, Image.Resampling.BICUBIC)
    return np.asarray(image)


def decode_all(pictures: Iterable[Picture], size: int, resize: str) -> Iterator[np.ndarray | str]:
    """For each picture in turn, its pixels or the reason why it cannot be read."""

    def attempt(picture: Picture) -> np.ndarray | str:
        try:
            return decode(picture, size, resize)
        except Image.UnidentifiedImageError:
            return "not a picture in a known format"
        except Exception as error:  # Pillow's decoders raise many types on damaged files.
            return str(error) or type(error).__name__

    threads = min(os.cpu_count() or 1, 16)
    with ThreadPoolExecutor(threads) as pool:
        for chunk in chunks(pictures, 16 * threads):
            for decoded in pool.map(lambda part: [attempt(picture) for picture in part], chunks(chunk, 16)):
                yield from decoded


def _to_rgb(image: Image.Image) -> Image.Image:
    # Pillow's own conversion clips deep grey images instead of scaling them.
    if image.mode.startswith("I") or image.mode == "F":
        levels = np.asarray(image) * 255.0 if image.mode == "F" else np.asarray(image) // 256
        image = Image.fromarray(levels.round().clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
