"""Reads one table or list into what each of its rows says of a picture."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from cil_lightning.common.errors import UserError, shortlist
from cil_lightning.config.settings import Dataset
from cil_lightning.data.readers.labels import typed
from cil_lightning.data.readers.split_names import split_word
from cil_lightning.data.readers.tables import columns, text_files
from cil_lightning.data.readers.tables.columns import CLASS_COLUMNS, FLAGS, PATH_COLUMNS, SPLIT_COLUMNS
from cil_lightning.data.readers.tables.entries import Entry
from cil_lightning.data.readers.tables.matching import SAMPLE, PictureIndex
from cil_lightning.data.readers.tables.text_files import FILE_NAME, TextTable, plain

CAPTION_COLUMNS = ("", "caption", "description", "prompt", "text", "height", "width")
BY_FOLDERS = "To go by the folders instead, add dataset.layout=folders."
NONE_FOUND = (
    f"No row of that file finds its picture. Mend the paths, or the header that names their column. {BY_FOLDERS}"
)


class LabelTable:
    """One table or list, with its columns told apart and its rows matched to pictures."""

    def __init__(self, file: Path, index: PictureIndex, options: Dataset) -> None:
        self.file, self.index, self._options = file, index, options
        self._table = self._parse()
        self.has_header = self._table.has_header
        self.path_column: str | None = "path"
        self.label_column: str | None = "label"
        self.split_column: str | None = None
        if self.has_header:
            self.path_column = columns.path_column(self._table, options.image_column, index)
            self.label_column = columns.column_called(self._table, options.label_column, CLASS_COLUMNS)
        self.domain_column = (
            columns.column_called(self._table, options.domain_column, ()) if options.domain_column else None
        )
        self.remarks = self._drop_remarks()  # the lines of titles and totals
        if self.has_header and self.path_column:
            others = [
                name
                for name in self.columns
                if name not in (self.path_column, self.label_column, self.domain_column, "")
            ]
            # Among a column for each class, one may be called train.
            may_split = index.searching and (self.label_column or not self._flags(others))
            self.split_column = columns.split_column(self._table, others if may_split else [])

    @property
    def has_labels(self) -> bool:
        return any(entry.is_labelled for entry in self.entries)

    @property
    def has_splits(self) -> bool:
        return bool(self.split_column or split_word(self.file.stem))

    @property
    def finds_pictures(self) -> bool:
        return any(entry.is_found for entry in self.entries)

    @property
    def columns(self) -> list[str]:
        return self._table.columns

    def __len__(self) -> int:
        return len(self._table.rows)

    @cached_property
    def entries(self) -> list[Entry]:
        """None if no column names pictures."""
        if self.path_column is None:
            return []
        splits = columns.splits_in(self._table, self.split_column) if self.split_column else [None] * len(self)
        rows = zip(self._table.rows, self._table.texts(self.path_column), splits, strict=True)
        entries = [Entry(self.file, f"line {line}", path, None, split) for (line, _), path, split in rows]
        by_split = defaultdict(list)
        for entry in entries:
            by_split[split_word(entry.split or "")].append(entry)
        for split, own in by_split.items():
            found = self.index.match(self.file, [entry.written for entry in own], split)
            for entry, pictures in zip(own, found, strict=True):
                entry.pictures = tuple(pictures)
        for entry, label in zip(entries, self._labels(entries), strict=True):
            entry.label = label
        for entry, domain in zip(entries, self._table.texts(self.domain_column or ""), strict=True):
            entry.domain = domain if self.domain_column else None
        return entries

    def spare_columns(self) -> dict[str, list[str]]:
        """The cells of each column that could hold labels: it has several values, and they recur."""
        known = {self.path_column, self.split_column, self.domain_column, *CAPTION_COLUMNS}
        cells = {name: self._table.texts(name) for name in self.columns if not {name, plain(name)} & known}
        return {name: own for name, own in cells.items() if 1 < len({*own} - {""}) < sum(map(bool, own))}

    def first_file_name(self) -> str | None:
        """The place and text of the first cell that ends like a picture's name."""
        cells = ((line, str(cell)) for line, row in self._table.rows for cell in row.values())
        return next((f"line {line} names {cell!r}" for line, cell in cells if FILE_NAME.fullmatch(cell)), None)

    def _parse(self) -> TextTable:
        chosen = [plain(name or "-") for name in (self._options.image_column, self._options.label_column)]
        table = text_files.read_table(
            self.file, {chosen[0], *PATH_COLUMNS}, {chosen[1], *CLASS_COLUMNS, *SPLIT_COLUMNS}
        )
        if table is not None:
            first = next(iter(table.columns), "")
            is_a_row = self.index.namesakes(first) and not FILE_NAME.fullmatch(table.texts(first)[0])
            if plain(first) in (chosen[0], *PATH_COLUMNS) or not is_a_row:
                return table
        by_ids = text_files.read_list(self.file, text_files.ID_AND_NUMBER)
        if (found := self._pictures_named(by_ids)) == min(len(by_ids.rows), SAMPLE):
            return by_ids
        by_words = text_files.read_list(self.file, text_files.WORD_AND_LABEL)
        return by_ids if found >= max(self._pictures_named(by_words), 1) else by_words

    def _pictures_named(self, lines: TextTable) -> int:
        return sum(bool(self.index.namesakes(path)) for path in lines.texts("path")[:SAMPLE])

    def _drop_remarks(self) -> list[int]:
        """Where the rows are files' names, what stands above and below them without one, and comments."""
        paths = self._table.texts(self.path_column or "")
        files = [place for place, path in enumerate(paths) if FILE_NAME.fullmatch(path)]
        body = range(files[0], files[-1] + 1) if files and 2 * len(files) >= files[-1] - files[0] else range(len(paths))
        remarks = {
            place
            for place, path in enumerate(paths)
            if (path.startswith("#") or place not in body) and not self.index.namesakes(path)
        }
        rows = self._table.rows
        self._table = replace(self._table, rows=[row for place, row in enumerate(rows) if place not in remarks])
        return [rows[place][0] for place in sorted(remarks)]

    def _labels(self, entries: list[Entry]) -> list[object]:
        if self.label_column is None:
            return [None] * len(self) if self._options.label_column else self._one_hot(entries)
        if self.file.suffix.lower() == ".jsonl":
            return [cells.get(self.label_column) for _, cells in self._table.rows]
        return typed(self._table.texts(self.label_column))

    def _flags(self, names: list[str]) -> list[list[bool | None]] | None:
        """Each row's flags, if those columns are one-hot: most rows have a single 1 and otherwise 0."""
        rows = [[FLAGS.get(str(cells.get(name)).lower()) for name in names] for _, cells in self._table.rows]
        return (
            rows
            if len(names) > 1 and 2 * sum(row.count(False) + 1 == len(row) and True in row for row in rows) > len(rows)
            else None
        )

    def _one_hot(self, entries: list[Entry]) -> list[object]:
        names = [
            name for name in self.columns if name not in (self.path_column, self.split_column, self.domain_column, "")
        ]
        if not (rows := self._flags(names)):
            return [None] * len(self)
        labels: list[object] = []
        for row, entry in zip(rows, entries, strict=True):
            own = [name for name, flag in zip(names, row, strict=True) if flag]
            if len(own) != 1 and entry.is_found:
                raise UserError(
                    f"{entry.where} marks {shortlist(own) or 'no class'}, but must mark one. Mend or remove the row."
                )
            labels.append(own[0] if own else None)
        return labels
