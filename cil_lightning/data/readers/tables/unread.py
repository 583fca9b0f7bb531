"""Asks before a run passes over a file that may give the labels or the splits. Only the user can say that it does."""

import os
import re
import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from cil_lightning.common.errors import UserError, shortlist
from cil_lightning.config.settings import Dataset
from cil_lightning.data.readers.split_names import SCORING, TRAINING, split_word, without_split
from cil_lightning.data.readers.tables.label_table import BY_FOLDERS, LabelTable
from cil_lightning.data.readers.tables.matching import PictureIndex
from cil_lightning.data.readers.tables.text_files import ANY_SUFFIX, TABLE_SUFFIXES

SPREADSHEETS = (".ods", ".xls", ".xlsx", ".csv.gz", ".csv.zip")
LABELLING_SUFFIXES = (".csv", ".tsv", ".jsonl", ".json", ".ndjson", ".lst", ".manifest")
# Past this many bytes a picture, a file holds features, and is not opened.
BYTES_A_PICTURE = 16_384


class UnreadTables:
    """Judges whether the files that were not read could give labels or splits."""

    def __init__(self, files: list[Path], index: PictureIndex, options: Dataset) -> None:
        self._index, self._files = index, files
        self._tables: list[LabelTable] = []  # that name pictures
        self._others: dict[Path, str] = {}  # with what keeps us from reading each
        self._rows = Counter[Path]()  # of those that have a column for pictures
        for file in files:
            suffix, small = file.suffix.lower(), file.stat().st_size <= BYTES_A_PICTURE * len(index.pictures)
            # Licences and checksums list pictures too.
            if (
                small
                and not is_sidecar(file, index)
                and (suffix in LABELLING_SUFFIXES or (suffix == ".txt" and split_word(file.stem)))
            ):
                try:
                    self._open(file, options)
                except UserError as fault:
                    self._others[file] = str(fault)

    def refuse_splits(self, chosen: list[LabelTable]) -> None:
        """Call it where the run would make a split of its own."""
        splitting = [table for table in self._tables if table.has_splits]
        words = {split_word(one.split or table.file.stem) for table in splitting for one in table.entries}
        if words & {*TRAINING} and words & {*SCORING} and self._list_most(splitting):
            raise UserError(self._question(splitting, "splits", chosen) + f" {BY_FOLDERS}")

    def refuse_labels(self, chosen: list[LabelTable], named_like_labels: list[Path]) -> None:
        """Call it where the folders would become the classes."""
        doubtful = [table for table in self._tables if max(dict(agreements(table)).values(), default=1) <= 0.5]
        # Folders such as batch1 and batch2 are likely only to store the pictures, so less suffices.
        numbered = len({re.sub(r"\d+", "", picture.parent.name) for picture in self._index.pictures}) == 1
        if self._list_most(doubtful) or (doubtful and numbered):
            first = doubtful[0]
            column = "" if first.has_labels else f" Also {name_a_column(list(dict(agreements(first))))}"
            raise UserError(self._question(doubtful, "labels", chosen) + f"{column} {BY_FOLDERS}")
        mentions = Counter({file: max(self._mentions(file), self._rows[file]) for file in self._others})
        if 2 * mentions.total() > len(self._index.pictures):
            ((file, _),) = mentions.most_common(1)
            raise UserError(f"{file} lists the pictures, and may hold their labels. {self._others[file]} {BY_FOLDERS}")
        sheets = [
            file
            for file in (self._files if numbered else named_like_labels)
            if file.name.lower().endswith(SPREADSHEETS)
        ]
        beside = [file for file in self._files if numbered and {*file.suffixes} & {".cls", ".json"}]
        if unread := sheets or beside * (2 * len(beside) > len(self._index.pictures)):
            raise UserError(f"{shortlist(unread, 1)} may hold the labels. To use them, save them as CSV. {BY_FOLDERS}")

    def _open(self, file: Path, options: Dataset) -> None:
        if file.suffix.lower() not in TABLE_SUFFIXES:
            raise UserError("To use them, save them as CSV.")
        table = LabelTable(file, self._index, options)
        if not table.finds_pictures:
            self._rows[file] = len(table.entries) * table.has_header
            raise UserError(table.entries[0].fault(self._index) if table.entries else "No column matches their names.")
        self._tables.append(table)

    def _list_most(self, tables: list[LabelTable]) -> bool:
        listed = {entry.picture for table in tables for entry in table.entries if entry.is_found}
        return 2 * len(listed) > len(self._index.pictures)

    def _mentions(self, file: Path) -> int:
        """How often the file mentions pictures, in any encoding that keeps ASCII."""
        text = file.read_bytes().replace(b"\0", b"").decode("latin-1")
        ids = {word for word in re.findall(r"[\w-]+", text) if not word.isdecimal() and self._index.namesakes(word)}
        return max(len(re.findall(rf"(?:{ANY_SUFFIX})\b", text, re.IGNORECASE)), len(ids))

    def _question(self, tables: list[LabelTable], about: str, chosen: list[LabelTable]) -> str:
        alike = [table for table in tables if without_split(table.file.stem) == without_split(tables[0].file.stem)]
        names = [os.path.relpath(table.file, self._index.root) for table in (*chosen, *alike)]
        return (
            f"{shortlist((table.file for table in tables), 3)} may give the pictures' {about}. If so, name the files "
            f"to read, as with {tables_key(names)}."
        )


def is_sidecar(file: Path, index: PictureIndex) -> bool:
    """Whether the file describes one picture, as train_001.txt does train_001.jpg."""
    return any(map(str.isdigit, file.stem)) and bool(index.namesakes(file.stem))


def tables_key(names: list[str]) -> str:
    if len(names) > 10:
        return "'dataset.tables=[\"**/*.csv\"]'"
    return shlex.quote("dataset.tables=[{}]".format(",".join(f'"{name}"' for name in names)))


def name_a_column(columns: list[str]) -> str:
    first, *others = columns
    setting = shlex.quote(f"dataset.label_column={first if first.isidentifier() else repr(first)}")
    return f"add {setting}{f', or name another of its columns: {shortlist(others)}' * bool(others)}."


def agreements(table: LabelTable) -> Iterator[tuple[str, float]]:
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
