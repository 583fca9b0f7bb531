"""Decodes a listing once into a file of uint8 pixels, which is then memory-mapped."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock
from tqdm import tqdm

from cil_lightning.data.listing import Listing
from cil_lightning.data.pictures import decode_all
from cil_lightning.store.files import atomic_file, digest, write_text

CACHE_VERSION = 1


@dataclass
class Decoded:
    pixels: np.ndarray  # N×S×S×3; an unreadable image's row is in no class
    rows: dict[str, np.ndarray]  # of each class
    checksums: np.ndarray  # of each row's pixels
    unreadable: list[str]


def cache_folder(chosen: str | None) -> Path:
    return Path(chosen) if chosen else Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "cil_lightning")


def decode_cached(listing: Listing, source: object, size: int, resize: str, folder: Path) -> Decoded:
    """`source` identifies the data set and split, whose stale entry is replaced."""
    slot = digest([CACHE_VERSION, source, size, resize])
    stem = folder / f"{slot}-{digest([listing.classes, [_stamp(file) for file in listing.files]])}"
    pixel_file, index_file = stem.with_suffix(".u8"), stem.with_suffix(".json")
    shape = (len(listing.classes), size, size, 3)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / f"{slot}.lock"):
        if not (index_file.exists() and pixel_file.exists() and pixel_file.stat().st_size == np.prod(shape)):
            for stale in folder.glob(f"{slot}-*"):
                stale.unlink()
            write_text(index_file, json.dumps(_decode_to(pixel_file, listing, size, resize)))
        index = json.loads(index_file.read_text(encoding="utf-8"))
        pixels = np.memmap(pixel_file, np.uint8, "r", shape=shape)
    rows: dict[str, list[int]] = {name: [] for name in listing.classes}
    for row, name in enumerate(listing.classes):
        if str(row) not in index["faults"]:
            rows[name].append(row)
    return Decoded(
        pixels,
        {name: np.array(found, dtype=np.int64) for name, found in rows.items()},
        np.array(index["checksums"], dtype=np.uint64),
        [f"{listing.names[int(row)]}: {reason}" for row, reason in index["faults"].items()],
    )


def _stamp(file: Path) -> list[object]:
    if not file.exists():
        return [str(file)]
    status = file.stat()
    return [str(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _decode_to(file: Path, listing: Listing, size: int, resize: str) -> dict[str, object]:
    faults, checksums = {}, []
    decoded = decode_all(listing.pictures(), size, resize)
    with atomic_file(file) as stream:
        for row, pixels in enumerate(
            tqdm(decoded, "Decoding images", len(listing.classes), leave=False, delay=2, disable=None)
        ):
            if isinstance(pixels, str):
                faults[row] = pixels
            content = bytes(size * size * 3) if isinstance(pixels, str) else pixels.tobytes()
            checksums.append(int.from_bytes(hashlib.sha256(content).digest()[:8]))
            stream.write(content)
    return {"faults": faults, "checksums": checksums}
