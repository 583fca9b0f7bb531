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

from cil_lightning.data.greys import GreyScale

# The largest pixel-shift cameras write about 400 megapixels.
MAX_PIXELS = 500_000_000
# Pillow's own limit is below that of real cameras; `decode` checks ours from the header.
Image.MAX_IMAGE_PIXELS = None
# HEIC is listed so that such photographs are reported as unreadable, not passed over as litter.
SUFFIXES = {
    *(".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg"),
    *(".pbm", ".pgm", ".png", ".pnm", ".ppm", ".tga", ".tif", ".tiff", ".webp"),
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


def is_picture(file: Path) -> bool:
    return file.suffix.lower() in SUFFIXES


def find_pictures(folder: Path) -> Iterator[Path]:
    return filter(is_picture, find_files(folder))


def find_files(folder: Path, _above: tuple[str, ...] = ()) -> Iterator[Path]:
    """Every file and dangling link below a folder, in bounded memory: names are sorted 10,000 at a time."""
    real = os.path.realpath(folder)
    if real in _above:
        return
    with os.scandir(folder) as entries:
        for chunk in chunks(entries, 10_000):
            for entry in sorted(chunk, key=lambda entry: entry.name):
                if is_litter(entry.name):
                    continue
                if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
                    yield from find_files(Path(entry.path), (*_above, real))
                else:
                    yield Path(entry.path)


def decode(picture: Picture, size: int, resize: str, greys: GreyScale | None = None) -> np.ndarray:
    if isinstance(picture, Path | bytes):
        with Image.open(io.BytesIO(picture) if isinstance(picture, bytes) else picture) as opened:
            return decode(opened, size, resize, greys)
    image = Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
    if image.width * image.height > MAX_PIXELS:
        raise ValueError(f"{image.width}×{image.height} pixels is past the limit of {MAX_PIXELS // 10**6} megapixels")
    greys = greys or GreyScale()
    greys.refuse_dark_colour(image)
    image = _to_rgb(greys.to_8_bits(ImageOps.exif_transpose(image)))
    if image.size != (size, size):
        square = (size, size)
        image = ImageOps.fit(image, square) if resize == "crop" else image.resize(square, Image.Resampling.BICUBIC)
    return np.asarray(image)


def decode_all(
    pictures: Iterable[Picture], size: int, resize: str, greys: GreyScale | None = None
) -> Iterator[np.ndarray | str]:
    """For each picture in turn, its pixels or the reason why it cannot be read."""

    def attempt(picture: Picture) -> np.ndarray | str:
        try:
            return decode(picture, size, resize, greys)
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
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
