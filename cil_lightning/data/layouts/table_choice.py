"""Decides which files give a data set's labels and splits. One that could is used or refused, never passed over."""

import shlex
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cil_lightning.data.layouts.matching import PictureIndex
from cil_lightning.data.layouts.split_names import SCORING, split_word, tokens
from cil_lightning.data.layouts.tables import BY_FOLDERS, NONE_FOUND, LabelTable
from cil_lightning.data.layouts.text_files import TABLE_SUFFIXES
from cil_lightning.errors import UserError, some, suggest
from cil_lightning.settings import Dataset

# A manifest's name consists of these and a split's word, unlike test_predictions.csv.
NAME_TOKENS = {
    *("annotation", "annotations", "data", "files", "ground", "images"),
    *("label", "labels", "list", "metadata", "set", "split", "truth"),
}
ROBOFLOWS = "_classes.csv"  # Without the underscore, it would be a list of the classes.
SPREADSHEETS = (".ods", ".xls", ".xlsx")
# Past this many bytes a picture, a table that nobody named holds features, and is not opened.
BYTES_A_ROW = 4096


def is_manifest_name(file: Path) -> bool:
    words = tokens(file.stem)
    return file.name == ROBOFLOWS or (bool(words) and all(word in NAME_TOKENS or split_word(word) for word in words))


def choose_tables(files: list[Path], index: PictureIndex, options: Dataset) -> list[LabelTable]:
    readable = [file for file in files if file.suffix.lower() in TABLE_SUFFIXES and not _is_sidecar(file, index)]
    usual = [LabelTable(file, index, options) for file in readable if is_manifest_name(file)]
    chosen = [table for table in usual if _is_about_pictures(table, index)]
    if any(_has_labels(table) for table in chosen if table.has_header or not options.label_column):
        return chosen
    others = [file for file in readable if not is_manifest_name(file)]
    if options.label_column or options.image_column:
        chosen += _with_named_columns(others, index, options)
    if not any(map(_has_labels, chosen)):
        for table in chosen:
            _refuse_unread_labels(table, options.label_column)
        _refuse_other_tables(others, index, options)
        if sheets := [file for file in files if file.suffix.lower() in SPREADSHEETS and is_manifest_name(file)]:
            raise UserError(f"{sheets[0]} may hold the labels, but is not read. Save it as CSV. {BY_FOLDERS}")
    return chosen if any(_has_labels(table) or _has_splits(table) for table in chosen) else []


def _is_sidecar(file: Path, index: PictureIndex) -> bool:
    """As the caption or the boxes in train_001.txt are of train_001.jpg."""
    return any(map(str.isdigit, file.stem)) and bool(index.namesakes(file.stem))


def _has_labels(table: LabelTable) -> bool:
    return any(entry.is_labelled for entry in table.entries)


def _has_splits(table: LabelTable) -> bool:
    return bool(split_word(table.file.stem)) or any(entry.split is not None for entry in table.entries)


def _is_about_pictures(table: LabelTable, index: PictureIndex) -> bool:
    """False for a file that can be no more than notes, or the names of the classes."""
    if not len(table):
        raise UserError(f"{table.file} has no rows. Restore it. {BY_FOLDERS}")
    found = sum(entry.is_found for entry in table.entries)
    recurring = any(2 * len({*cells} - {""}) <= sum(map(bool, cells)) for cells in table.spare_columns().values())
    named = table.first_file_name()
    # The numbers of a list of classes may happen to be those of pictures, but not of most of them.
    numbered = all(entry.written.isdecimal() for entry in table.entries) and 2 * found < len(index.pictures)
    if not (named or recurring or _has_splits(table)):
        return 2 * found > len(table) and not numbered
    if table.entries:
        return True
    sign = f"{named}, and " if named else ""
    raise UserError(
        f"In {table.file}, {sign}no column ({some(table.columns)}) is known to name the pictures of {index.root}. "
        f"Set dataset.image_column to the one that should. {BY_FOLDERS}"
    )


def _refuse_unread_labels(table: LabelTable, wanted: str | None) -> None:
    """The folders are about to become the classes, so the table must be known to hold no others."""
    if wanted and table.has_header:
        raise UserError(f"{table.file} has no labels in a column '{wanted}'. {suggest(wanted, table.columns)}")
    if not any(entry.is_found for entry in table.entries) and split_word(table.file.stem) not in SCORING:
        raise UserError(f"{table.entries[0].fault(table.index)} {NONE_FOUND}")
    if table.has_header and table.label_column and split_word(table.file.stem) not in SCORING:
        raise UserError(f"The column '{table.label_column}' of {table.file} is empty. Fill it in. {BY_FOLDERS}")
    if doubtful := [name for name, agreement in _agreements(table) if agreement < 1]:
        raise UserError(f"{table.file} lists pictures, and may hold their labels. If so, {_cure(table, doubtful)}")


def _with_named_columns(files: list[Path], index: PictureIndex, options: Dataset) -> list[LabelTable]:
    tables, faults = [], []
    for file in files:
        try:
            table = LabelTable(file, index, options)
            tables += [table] * bool(table.has_header and table.entries)
        except UserError as fault:
            faults += [fault] * (file.suffix.lower() != ".txt")
    labelled = [table for table in tables if _has_labels(table)]
    if faults and not labelled:
        raise faults[0]
    kinds = {tuple(word for word in tokens(table.file.stem) if not split_word(word)) for table in labelled}
    if len(kinds) > 1:
        raise UserError(
            f"{some(table.file for table in labelled)} each have those columns. "
            "Name the right one metadata, or the right ones train and test."
        )
    return labelled or [table for table in tables if any(entry.is_found for entry in table.entries)]


def _refuse_other_tables(files: list[Path], index: PictureIndex, options: Dataset) -> None:
    """Any name may be a table of labels, but also of predictions. So only the user can say that it is one."""
    doubtful: dict[Path, str] = {}
    listed: set[Path] = set()
    for file in files:
        if file.suffix.lower() != ".txt" and file.stat().st_size <= BYTES_A_ROW * (len(index.pictures) + 1):
            with suppress(UserError):
                agreements = dict(_agreements(table := LabelTable(file, index, options)))
                if agreements and max(agreements.values()) <= 0.5:
                    doubtful[file] = _cure(table, list(agreements))
                    listed.update(entry.picture for entry in table.entries if entry.is_found)
    if 2 * len(listed) > len(index.pictures):
        file, cure = next(iter(doubtful.items()))
        raise UserError(f"{file} lists the pictures, and may hold their labels. If so, {cure}")


def _cure(table: LabelTable, columns: list[str]) -> str:
    if not table.has_header:
        return f"name it labels.csv. {BY_FOLDERS}"
    first, *others = [table.label_column] if table.label_column else columns
    setting = shlex.quote(f"dataset.label_column={first if first.isidentifier() else repr(first)}")
    return f"add {setting}{f', or name another of its columns: {some(others)}' * bool(others)}. {BY_FOLDERS}"


def _agreements(table: LabelTable) -> Iterator[tuple[str, float]]:
    """For each column that could hold labels, the share of its cells that only repeat their pictures' folders."""
    for name, cells in table.spare_columns().items() if table.entries else ():
        pairs = Counter(
            (entry.picture.parent, cell) for entry, cell in zip(table.entries, cells, strict=True) if entry.is_found
        )
        if pairs:
            by_name = {(folder.name, cell) for folder, cell in pairs}
            one_to_one = len(by_name) == len(dict(by_name)) == len({cell for _, cell in by_name})
            named = sum(count for (folder, cell), count in pairs.items() if cell in folder.parts)
            yield name, 1 if one_to_one else named / pairs.total()
