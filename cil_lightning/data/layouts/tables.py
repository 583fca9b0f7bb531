"""Reads one table or list: which of its columns hold the pictures, the labels and the splits."""

from collections import defaultdict
from functools import cached_property
from pathlib import Path

from cil_lightning.data.layouts import text_files
from cil_lightning.data.layouts.entries import Entry
from cil_lightning.data.layouts.labels import LABEL_COLUMNS, typed
from cil_lightning.data.layouts.matching import SAMPLE, PictureIndex
from cil_lightning.data.layouts.split_names import split_word
from cil_lightning.data.layouts.text_files import FILE_NAME, Table, plain
from cil_lightning.errors import UserError, some, suggest
from cil_lightning.settings import Dataset

# Each in order of preference.
PATH_COLUMNS = (
    *("file_name", "filename", "file", "path", "file_path", "filepath"),
    *("image_path", "image", "img", "image_id", "image_name", "id"),
)
CLASS_COLUMNS = (*LABEL_COLUMNS, "class_name", "category", "target")
SPLIT_COLUMNS = ("split", "set", "subset", "partition", "is_valid")
CAPTION_COLUMNS = ("", "caption", "description", "prompt", "text", "height", "width")
FLAGS = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False}
BY_FOLDERS = "To go by the folders instead, add dataset.layout=folders."
NONE_FOUND = (
    f"No row of that file finds its picture. Mend the paths, or the header that names their column. {BY_FOLDERS}"
)


class LabelTable:
    def __init__(self, file: Path, index: PictureIndex, options: Dataset) -> None:
        self.file, self.index, self._options = file, index, options
        self._table = self._parse()
        self.has_header = self._table.has_header
        self.path_column = self._find_paths() if self.has_header else "path"
        self.label_column = self._column(options.label_column, CLASS_COLUMNS) if self.has_header else "label"
        self._split_column = self._column(None, SPLIT_COLUMNS)
        self.remarks = self._drop_remarks()  # the lines of titles and totals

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
        rows = zip(self._table.rows, self._table.texts(self.path_column), self._splits(), strict=True)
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
        return entries

    def spare_columns(self) -> dict[str, list[str]]:
        """The cells of each column that could hold labels: it has several values, and they recur."""
        known = {self.path_column, *CAPTION_COLUMNS, *SPLIT_COLUMNS}
        cells = {name: self._table.texts(name) for name in self.columns if not {name, plain(name)} & known}
        return {name: own for name, own in cells.items() if 1 < len({*own} - {""}) < sum(map(bool, own))}

    def first_file_name(self) -> str | None:
        """The place and text of the first cell that ends like a picture's name."""
        cells = ((line, str(cell)) for line, row in self._table.rows for cell in row.values())
        return next((f"line {line} names {cell!r}" for line, cell in cells if FILE_NAME.fullmatch(cell)), None)

    def _parse(self) -> Table:
        chosen = [plain(name or "-") for name in (self._options.image_column, self._options.label_column)]
        table = text_files.read_table(
            self.file, {chosen[0], *PATH_COLUMNS}, {chosen[1], *CLASS_COLUMNS, *SPLIT_COLUMNS}
        )
        if table is not None:
            first = next(iter(table.columns), "")
            is_a_row = self.index.namesakes(first) and not FILE_NAME.fullmatch(table.texts(first)[0])
            if plain(first) in (chosen[0], *PATH_COLUMNS) or not is_a_row:
                return table
        lists = [
            text_files.read_list(self.file, form) for form in (text_files.ID_AND_NUMBER, text_files.WORD_AND_LABEL)
        ]
        found = [sum(bool(self.index.namesakes(path)) for path in one.texts("path")[:SAMPLE]) for one in lists]
        return lists[0 if found[0] >= max(found[1], 1) else 1]

    def _column(self, chosen: str | None, usual: tuple[str, ...]) -> str | None:
        present = {plain(column): column for column in self.columns}
        return next((present[name] for name in ([plain(chosen)] if chosen else usual) if name in present), None)

    def _find_paths(self) -> str | None:
        """The chosen column, or else the one whose cells name pictures; of several, that with the likeliest name."""
        chosen, naming = self._options.image_column, [name for name in self.columns if self._names_pictures(name)]
        if chosen:
            if naming and not self._column(chosen, ()):
                raise UserError(f"{self.file} has no column '{chosen}'. {suggest(chosen, naming)}")
            return self._column(chosen, ())
        usual = [column for name in PATH_COLUMNS if (column := self._column(name, ()))]
        if len(naming) > 1 and not {*naming} & {*usual[:1]}:
            raise UserError(
                f"The columns {some(naming)} of {self.file} name pictures. Set dataset.image_column to one."
            )
        return next(iter(naming if len(naming) == 1 else usual), None)

    def _names_pictures(self, column: str) -> bool:
        cells = self._table.texts(column)[:SAMPLE]
        if all(map(str.isdecimal, cells)) and plain(column) not in PATH_COLUMNS:
            return False  # They may only count the rows.
        return 2 * sum(bool(FILE_NAME.fullmatch(one) or self.index.namesakes(one)) for one in {*cells}) > len(cells)

    def _drop_remarks(self) -> list[int]:
        """Where the rows are files' names, what stands above and below them without one, and comments."""
        paths = self._table.texts(self.path_column or "")
        files = [place for place, path in enumerate(paths) if FILE_NAME.fullmatch(path)]
        if not files or 2 * len(files) < files[-1] - files[0]:
            return []
        remarks = {
            place
            for place, path in enumerate(paths)
            if (path.startswith("#") or not files[0] <= place <= files[-1]) and not self.index.namesakes(path)
        }
        rows = self._table.rows
        self._table.rows = [row for place, row in enumerate(rows) if place not in remarks]
        return [rows[place][0] for place in sorted(remarks)]

    def _splits(self) -> list[str | None]:
        if self._split_column is None:
            return [None] * len(self)
        cells = self._table.texts(self._split_column)
        if plain(self._split_column) != "is_valid":
            return list(cells)
        return [{True: "valid", False: "train", None: cell}[FLAGS.get(cell.lower())] for cell in cells]

    def _labels(self, entries: list[Entry]) -> list[object]:
        if self.label_column is None:
            return [None] * len(self) if self._options.label_column else self._one_hot(entries)
        if self.file.suffix.lower() == ".jsonl":
            return [cells.get(self.label_column) for _, cells in self._table.rows]
        return typed(self._table.texts(self.label_column))

    def _one_hot(self, entries: list[Entry]) -> list[object]:
        """If the other columns hold only 0 and 1, and most rows a single 1, each is a class."""
        names = [name for name in self.columns if name not in (self.path_column, self._split_column, "")]
        rows = [[FLAGS.get(str(cells.get(name)).lower()) for name in names] for _, cells in self._table.rows]
        marked = [row for row, entry in zip(rows, entries, strict=True) if entry.is_found]
        if (
            len(names) < 2
            or any(None in row for row in marked)
            or 2 * sum(row.count(True) == 1 for row in marked) <= len(marked)
        ):
            return [None] * len(self)
        labels: list[object] = []
        for row, entry in zip(rows, entries, strict=True):
            own = [name for name, flag in zip(names, row, strict=True) if flag]
            if len(own) != 1 and entry.is_found:
                raise UserError(
                    f"{entry.where} marks {some(own) or 'no class'}, but must mark one. Mend or remove the row."
                )
            labels.append(own[0] if own else None)
        return labels
