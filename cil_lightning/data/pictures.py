"""Turns a picture, however it was saved, into a square of 8-bit RGB."""

import io
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image, ImageOps

from cil_lightning.data.greys import GreyScale
from cil_lightning.data.own_outputs import is_run, outputs_in
from cil_lightning.errors import notice, some
from cil_lightning.settings import GreyRange
from cil_lightning.store.files import UNDER_WAY
from cil_lightning.store.written import REGISTER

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
BACKGROUND = (255, 255, 255)
FILTER = Image.Resampling.BICUBIC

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


def has_picture_content(file: Path) -> bool:
    """Only our own formats are tried: Pillow also claims videos, HDF5 and PostScript."""
    formats = [name for suffix, name in Image.registered_extensions().items() if suffix in SUFFIXES]
    try:
        with Image.open(file, formats=list(dict.fromkeys(formats))):
            return True
    except Exception:  # Pillow's readers raise many types on what only begins like a picture.
        return False


def find_pictures(folder: Path) -> Iterator[Path]:
    return filter(is_picture, find_files(folder))


def pictures_to_predict(folder: Path, skipped: list[Path] | None = None) -> Iterator[Path]:
    """Pictures of any name. All else is appended to `skipped`, or without that, counted in a notice."""
    others = [] if skipped is None else skipped
    for file in find_files(folder, others.append):
        # A link that leads nowhere is reported as unreadable, but a pipe would never end.
        readable = file.is_file() or not file.exists()
        if readable and (is_picture(file) or has_picture_content(file)):
            yield file
        else:
            others.append(file)
    if others and skipped is None:
        names = some(repr(str(path.relative_to(folder)) + "/" * path.is_dir()) for path in others)
        notice(f"Skipped {len(others):,} in {folder}, as not pictures, hidden, or written by cil_lightning: {names}.")


def find_files(
    folder: Path, pass_over: Callable[[Path], None] = lambda _: None, _above: tuple[str, ...] = ()
) -> Iterator[Path]:
    """Every file and dangling link below a folder, in bounded memory: names are sorted 10,000 at a time.

    `pass_over` is told of the litter and of our own outputs, which are left out.
    """
    real = os.path.realpath(folder)
    if real in _above:
        return
    is_output = outputs_in(folder)
    with os.scandir(folder) as entries:
        for chunk in chunks(entries, 10_000):
            for entry in sorted(chunk, key=lambda entry: entry.name):
                if entry.name.startswith((REGISTER, UNDER_WAY)):
                    continue
                path, is_folder = Path(entry.path), os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
                if is_litter(entry.name) or (is_run(path) if is_folder else is_output(entry.name)):
                    pass_over(path)
                elif is_folder:
                    yield from find_files(path, pass_over, (*_above, real))
                else:
                    yield path


def describe_preprocessing(size: int, resize: str, grey_range: GreyRange) -> dict[str, object]:
    """What `decode` does, in its order, for those who must do it without us."""
    # Without a scale of their own, floats are rounded to the nearest of 255 steps.
    whole = {"integer": (0, 2**16), "float": (-0.5 / 255, 255.5 / 255)}
    return {
        "exif_rotation": True,
        "grey_range": whole if isinstance(grey_range, str) else dict.fromkeys(whole, grey_range),
        "background": BACKGROUND,
        "mode": "RGB",
        "icc_profile": "ignored",
        "resize": resize,
        "size": size,
        "filter": FILTER.name.lower(),
        "divide_by": 255,
        "layout": "NCHW",
    }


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
        image = ImageOps.fit(image, square, FILTER) if resize == "crop" else image.resize(square, FILTER)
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
        image = Image.alpha_composite(Image.new("RGBA", image.size, BACKGROUND), image.convert("RGBA"))
    return image.convert("RGB")
