"""Decodes a listing once into a file of uint8 pixels, which is then memory-mapped."""

import json
import math
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path
from tqdm import tqdm

from cil_lightning.common.errors import UserError
from cil_lightning.common.files import UNDER_WAY, atomic_file, digest, remove_abandoned, write_text
from cil_lightning.config.settings import Dataset
from cil_lightning.data.feature_cache import remove_cached_features
from cil_lightning.data.images import checksum
from cil_lightning.data.listing import Listing, sort_names
from cil_lightning.data.pictures.bit_depth import Levels
from cil_lightning.data.pictures.decoding import Decoder
from cil_lightning.data.readers.earlier import version2

CACHE_VERSION = 2
PRIVATE = 0o700


@dataclass
class Decoded:
    """The pixels of one split, with each image's class and checksum."""

    pixels: np.ndarray  # N×S×S×3, or ×1 if grey; an unreadable image's row is in no class
    rows: dict[str, np.ndarray]  # of each class
    checksums: np.ndarray  # of each row's pixels
    unreadable: list[str]
    names: list[str]  # of each row, for messages
    levels: list[Levels]  # of the deep grey pictures, while they have no scale
    domains: list[str] = field(default_factory=list)  # of each row, if the data has any
    domain_names: list[str] = field(default_factory=list)  # in their order


def cache_folder(chosen: str | None) -> Path:
    return Path(chosen) if chosen else user_cache_path("cil_lightning", appauthor=False)


def decode_cached(listing: Listing, source: object, options: Dataset, folder: Path, refusing: bool) -> Decoded:
    """`source` identifies the data set and split. Its entry is made anew if it is stale or damaged.

    A caller that is `refusing` unreadable pictures has them tried again, as a newer library may read them.
    """
    if not listing.classes:  # An empty file cannot be mapped.
        return Decoded(np.empty((0, *options.stored_shape), np.uint8), {}, np.empty(0, np.uint64), [], [], [])
    size = options.stored_size
    # An entry's name leaves out what is as the schema's default, so that a new key renames none.
    decoding = options.model_dump(include={"background", "jpeg_draft", "grey"}, exclude_defaults=True).items()
    earlier = ["version 2"] * version2.skips_as_then(options)
    slot = digest([CACHE_VERSION, source, size, options.resize, options.grey_range, *decoding, *earlier])
    stem = folder / f"{slot}-{digest([listing.classes, [_stamp(file) for file in listing.files], *listing.content])}"
    pixel_file, index_file = stem.with_suffix(".u8"), stem.with_suffix(".json")
    folder.mkdir(PRIVATE, parents=True, exist_ok=True)
    if folder == cache_folder(None):  # It may exist with other rights. A folder of the user's choice stays as it is.
        with suppress(OSError):
            folder.chmod(PRIVATE)
    with FileLock(folder / f"{slot}.lock"):
        index = _read_index(index_file, pixel_file)
        if index is None or (index["faults"] and refusing):
            for stale in folder.glob(f"{slot}-*"):
                stale.unlink()
            index = _decode_to(pixel_file, listing, options)
            write_text(index_file, json.dumps([index, _seal(index, pixel_file)]), private=True)
        pixels = np.memmap(pixel_file, np.uint8, "r", shape=(len(listing.classes), *options.stored_shape))
    rows: dict[str, list[int]] = {name: [] for name in listing.classes}
    for row, name in enumerate(listing.classes):
        if str(row) not in index["faults"]:
            rows[name].append(row)
    return Decoded(
        pixels,
        {name: np.array(found, dtype=np.int64) for name, found in rows.items()},
        np.array(index["checksums"], dtype=np.uint64),
        [f"{listing.names[int(row)]}: {reason}" for row, reason in index["faults"].items()],
        listing.names,
        [Levels(*levels) for levels in index["levels"]],
        listing.domains,
        listing.domain_names or sort_names(set(listing.domains)),
    )


def remove_cached(folder: Path, checksums: np.ndarray, at_size: Callable[[int, bool], np.ndarray]) -> int:
    """Deletes each file with the pixels or features of those images, and counts them. The rest can be made again."""
    removed, wanted = 0, [checksums]
    for place in filter(Path.is_dir, [folder, *folder.glob("features/*")]):
        remove_abandoned(place, UNDER_WAY)
    for pixel_file in folder.glob("*-*.u8"):
        index_file = pixel_file.with_suffix(".json")
        with suppress(OSError, ValueError, LookupError, TypeError, ZeroDivisionError):  # Then it is not ours to read.
            held = np.array(json.loads(index_file.read_bytes())[0]["checksums"], np.uint64)
            each = pixel_file.stat().st_size // len(held)
            grey = math.isqrt(each) ** 2 == each  # Three times a square is never a square.
            wanted.append(at_size(math.isqrt(each if grey else each // 3), grey))
            if np.isin(held, np.append(checksums, wanted[-1])).any():
                pixel_file.unlink()
                index_file.unlink()
                removed += 1
    return removed + remove_cached_features(folder / "features", np.concatenate(wanted))


def _read_index(file: Path, pixel_file: Path) -> dict[str, Any] | None:
    with suppress(OSError, ValueError, TypeError):
        index, seal = json.loads(file.read_text(encoding="utf-8"))
        if seal == _seal(index, pixel_file):
            return index
    return None


def _seal(index: object, pixel_file: Path) -> str:
    """Changes when either file is written to."""
    status = pixel_file.stat()
    return digest([index, status.st_size, status.st_mtime_ns])


def _stamp(file: Path) -> list[object]:
    try:
        status = file.stat()
    except (OSError, ValueError):
        return [str(file)]
    return [str(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _decode_to(file: Path, listing: Listing, options: Dataset) -> dict[str, Any]:
    faults, checksums, size = {}, [], math.prod(options.stored_shape)
    if (needed := len(listing.classes) * size) > shutil.disk_usage(file.parent).free:
        raise UserError(
            f"The decoded images take {needed / 1e9:.1f} GB, for which {file.parent} has no room. "
            "Set cache_dir, or lower dataset.image_size."
        )
    decoder = Decoder.of(options, measuring=True, checking=options.is_vetted)
    decoded = decoder.decode_all(version2.readable_then(listing.pictures(), options))
    with atomic_file(file, private=True) as stream:
        for row, pixels in enumerate(
            tqdm(decoded, "Decoding images", len(listing.classes), leave=False, delay=2, disable=None)
        ):
            if isinstance(pixels, str):
                faults[str(row)] = pixels
            content = bytes(size) if isinstance(pixels, str) else pixels.tobytes()
            checksums.append(checksum(content))
            stream.write(content)
        decoder.greys.refuse_darkness()
    return {"faults": faults, "checksums": checksums, "levels": sorted(decoder.greys.seen)}
