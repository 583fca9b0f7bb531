"""What every reader returns: the images of one split, found but not yet decoded."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from unicodedata import normalize

from cil_lightning.data.pictures import Picture

SplitName = Literal["train", "test"]
# Names of each split's folder or files, in order of preference.
SPLIT_NAMES = {"train": ("train", "training"), "test": ("test", "testing", "val", "valid", "validation")}


@dataclass
class Listing:
    classes: list[str]  # of each image
    names: list[str]  # of each image, for messages
    files: list[Path]  # whose change makes the cache stale
    pictures: Callable[[], Iterable[Picture]]


def clean_name(name: str) -> str:
    """One spelling of accents, whichever system wrote the name."""
    return normalize("NFC", name)


def list_files(labelled: Iterable[tuple[str, Path]]) -> Listing:
    # Sorting without the suffix keeps the order when pictures are saved again in another format.
    ordered = sorted(labelled, key=lambda pair: (pair[0], clean_name(str(pair[1].with_suffix(""))), pair[1].suffix))
    files = [path for _, path in ordered]
    return Listing([name for name, _ in ordered], [str(path) for path in files], files, lambda: files)
