"""Data sets whose labels and splits stand in files beside the images."""

import os
from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path

from cil_lightning.common.errors import UserError, shortlist
from cil_lightning.config.settings import Dataset
from cil_lightning.data.listing import FoundSplit, clean_name
from cil_lightning.data.readers.labels import all_unlabelled, class_name, domain_name
from cil_lightning.data.readers.split_names import SCORING, TRAINING, split_word
from cil_lightning.data.readers.tables.choice import choose_tables
from cil_lightning.data.readers.tables.entries import Entry
from cil_lightning.data.readers.tables.indices import read_cub, read_sidecars
from cil_lightning.data.readers.tables.label_table import BY_FOLDERS, NONE_FOUND, LabelTable
from cil_lightning.data.readers.tables.matching import PictureIndex


@dataclass
class Manifests:
    """The splits that a data set's tables give, and the files that were read for them."""

    parts: list[FoundSplit] = field(default_factory=list)  # none if no file gives labels or splits
    files: set[Path] = field(default_factory=set)
    from_columns: bool = False  # whether a column of a table gave the labels
    skipped: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on how the paths were read


def read_manifests(index: PictureIndex, others: list[Path], options: Dataset) -> Manifests:
    tables: list[LabelTable] = []
    if cub := [file for file in others if file.name == "image_class_labels.txt" and not options.tables]:
        entries = read_cub(cub[0].parent, index)
    else:
        tables = choose_tables(others, index, options)
        labelled = any(table.has_labels for table in tables)
        entries = _joined(tables, [] if labelled else read_sidecars(others, index.pictures))
    if not entries:
        return Manifests()
    groups = _by_split(entries, index)
    _refuse_crossed_labels(groups)
    folders = {entry.picture.parent.name for entry in entries} - {"images", *TRAINING, *SCORING}
    by_folder = len(folders) > 1 and all(one.label == one.picture.parent.name for one in entries if one.is_labelled)
    parts = [_part(word, group, by_folder, index, options) for word, group in groups.items()]
    return Manifests(
        parts,
        {entry.file for entry in entries},
        any(map(_labels_by_column, tables)),
        [f"line {shortlist(one.remarks, 5)} of {one.file.name}, with no picture" for one in tables if one.remarks],
        [*filter(None, map(_how_paths_were_read, tables)), *filter(None, map(_where_splits_are, tables))],
    )


def _labels_by_column(table: LabelTable) -> bool:
    return table.has_header and table.has_labels


def _joined(tables: list[LabelTable], sidecars: list[Entry]) -> list[Entry]:
    """One file may give a picture's label, and another its split. A table's labels stand above a bare list's."""
    giving = list(filter(_labels_by_column, tables)) or tables
    labels = {entry.picture: entry.label for table in giving for entry in table.entries if entry.is_labelled}
    labels |= {entry.picture: entry.label for entry in sidecars}
    return sidecars + [
        entry if entry.is_labelled and table in giving else replace(entry, label=labels.get(entry.picture))
        for table in tables
        for entry in table.entries
        if table in giving or table.has_splits
    ]


def _by_split(entries: list[Entry], index: PictureIndex) -> dict[str, list[Entry]]:
    words = [_written_split(entry, index) for entry in entries]
    placed = {entry.picture: word for entry, word in zip(entries, words, strict=True) if word}
    by_folder = _words_of_folders([entry.picture for entry in entries if entry.is_found])
    # Where the training images are listed, the others are in no split.
    rest = None if by_folder or {*words} & {*TRAINING} else "train"
    groups = defaultdict(list)
    for entry, word in zip(entries, words, strict=True):
        word = word or placed.get(entry.picture) or (by_folder.get(entry.picture, rest) if entry.is_found else "train")
        if word:
            groups[word].append(entry)
    return groups


def _written_split(entry: Entry, index: PictureIndex) -> str | None:
    if entry.split is not None and not split_word(entry.split):
        if not entry.is_found:
            raise UserError(f"{entry.fault(index)} Mend or remove the row. {BY_FOLDERS}")
        raise UserError(f"{entry.where} has the split '{entry.split}'. Use train, test or validation.")
    return None if entry.file.suffix == ".cls" else split_word(entry.split or entry.file.stem)


def _words_of_folders(paths: list[Path]) -> dict[Path, str]:
    """The split of each picture by its uppermost folder, if those are splits."""
    depth = len(Path(os.path.commonpath([path.parent for path in paths] or [Path()])).parts)
    words = {name: split_word(name) for name in {path.parts[depth] for path in paths if len(path.parts) > depth + 1}}
    if not ({*words.values()} & {*TRAINING} and {*words.values()} & {*SCORING}):
        return {}
    return {path: word for path in paths if (word := words.get(path.parts[depth]))}


def _refuse_crossed_labels(groups: dict[str, list[Entry]]) -> None:
    """Two lists that each number the same class folders must agree."""
    numberings = []
    for entries in groups.values():
        pairs = {(entry.picture.parent, str(entry.label)) for entry in entries if entry.label not in (None, "", -1)}
        by_name = {folder.name: label for folder, label in pairs}
        if 1 < len(pairs) == len(by_name) == len(set(by_name.values())):
            numberings.append(by_name)
    for one, other in combinations(numberings, 2):
        if crossed := sorted(name for name in one.keys() & other.keys() if one[name] != other[name]):
            raise UserError(f"The splits give different labels to the folders {shortlist(crossed)}. Number them alike.")


def _part(word: str, entries: list[Entry], by_folder: bool, index: PictureIndex, options: Dataset) -> FoundSplit:
    files = sorted({entry.file for entry in entries})
    names = ("the .cls files" if one.suffix == ".cls" else os.path.relpath(one, index.root) for one in files)
    source = shortlist(dict.fromkeys(names), 3)
    labels = [entry.label for entry in entries]
    if by_folder and not any(entry.is_labelled for entry in entries):
        labels = [entry.picture.parent.name for entry in entries]
    elif word in SCORING and all_unlabelled(labels):
        return FoundSplit(word, source, [entry.picture for entry in entries], None)
    classes: dict[Path, str] = {}
    for entry, label in zip(entries, labels, strict=True):
        try:
            name = class_name(label, entry.where)
            if (earlier := classes.setdefault(entry.picture, name)) != name:
                raise UserError(
                    f"{entry.where} labels {entry.picture} '{name}', but it is already '{earlier}'. Keep one."
                )
        except UserError:
            if entry.is_found:
                raise
            raise UserError(f"{entry.fault(index)} Mend or remove the row. {BY_FOLDERS}") from None
    part = FoundSplit.of(word, source, [(name, path) for path, name in classes.items()], options.classes)
    part.refusal = _unmatched(
        [one for one in entries if not options.classes or classes[one.picture] in options.classes], index, options
    )
    part.is_typed = True
    if part.listing and any(entry.domain is not None for entry in entries):
        domains = {entry.picture: domain_name(entry.domain, entry.where) for entry in entries}
        part.listing.domains = [domains[picture] for picture in part.listing.files]
    return part


def _unmatched(entries: list[Entry], index: PictureIndex, options: Dataset) -> str | None:
    if not (lost := [entry for entry in entries if not entry.is_found]):
        return None
    working = {entry.file for entry in entries if entry.is_found}
    if useless := [entry for entry in lost if entry.file not in working]:
        return f"{useless[0].fault(index)} {NONE_FOUND}"
    if options.skip_unreadable:
        return None
    others = f" It is the first of {len(lost):,} such rows." * (len(lost) > 1)
    return f"{lost[0].fault(index)}{others} Mend the table, or pass dataset.skip_unreadable=true."


def _how_paths_were_read(table: LabelTable) -> str | None:
    first = next((entry for entry in table.entries if entry.is_found), None)
    folder = first and clean_name(Path(first.written.replace("\\", "/")).parent.name)
    if first and folder and folder != clean_name(first.picture.parent.name):
        return f"In {table.file.name}, {first.written!r} is taken for {first.picture}, and so on"
    return None


def _where_splits_are(table: LabelTable) -> str | None:
    return table.split_column and f"In {table.file.name}, the column {table.split_column!r} gives the splits"
