"""What every reader returns: the images of one split, found but not yet decoded."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize

from cil_lightning.data.pictures.decoding import Picture


@dataclass
class Listing:
    """The images of one split, found but not yet decoded."""

    classes: list[str]  # of each image
    names: list[str]  # of each image, for messages
    files: list[Path]  # whose change makes the cache stale
    pictures: Callable[[], Iterable[Picture]]
    domains: list[str] = field(default_factory=list)  # of each image, if the data has any
    domain_names: list[str] = field(default_factory=list)  # if their order is not the sorted one
    content: list[object] = field(default_factory=list)  # what else makes the cache stale when it changes


@dataclass
class FoundSplit:
    """Images that a data set itself keeps together as a split."""

    word: str  # what it calls that split: one of split_names.WORDS
    source: str  # for messages
    files: list[Path]  # that it accounts for
    listing: Listing | None  # None if the images have no labels
    empty_classes: list[Path] = field(default_factory=list)
    is_typed: bool = False  # whether its labels are from a text file, and may have slips
    refusal: str | None = None  # why a run cannot use it; one that has no need of it may go on

    @classmethod
    def of(cls, word: str, source: str, labelled: list[tuple[str, Path]], wanted: list[str] | None) -> "FoundSplit":
        chosen = set(wanted or (name for name, _ in labelled))
        listing = list_files(pair for pair in labelled if pair[0] in chosen)
        return cls(word, source, [path for _, path in labelled], listing)


def clean_name(name: str) -> str:
    """One spelling of accents, whichever system wrote the name."""
    return normalize("NFC", name)


def are_numbers(names: Iterable[str]) -> bool:
    return all(re.fullmatch(r"-?[0-9]{1,100}", name) for name in names)


def sort_names(names: Iterable[str]) -> list[str]:
    """Sort names as text, or by value if all are whole numbers."""
    as_text = sorted(names)
    return sorted(as_text, key=int) if are_numbers(as_text) else as_text


def file_order(file: Path) -> tuple[str, str]:
    """Sorting without the suffix keeps the order when pictures are saved again in another format."""
    return clean_name(str(file.with_suffix(""))), file.suffix


def list_files(labelled: Iterable[tuple[str, Path]]) -> Listing:
    ordered = sorted(labelled, key=lambda pair: (pair[0], *file_order(pair[1])))
    files = [path for _, path in ordered]
    return Listing([name for name, _ in ordered], [str(path) for path in files], files, lambda: files)
