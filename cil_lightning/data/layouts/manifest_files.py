"""Parses the files that list a data set's images: text lists, CSV and JSON Lines tables, and CUB-200's indices."""

import csv
import io
import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from cil_lightning.data.layouts.labels import LABEL_COLUMNS, distinct, typed
from cil_lightning.data.pictures import SUFFIXES
from cil_lightning.errors import UserError, some, suggest
from cil_lightning.settings import Dataset

PATH_COLUMNS = (
    "file_name",
    "filename",
    "file",
    "path",
    "file_path",
    "filepath",
    "image_path",
    "image",
    "img",
    "image_id",
    "image_name",
    "id",
)
SPLIT_COLUMNS = ("split", "set", "subset", "partition")
CAPTION_COLUMNS = {"caption", "description", "prompt", "text", "height", "width"}
PATH_AND_LABEL = re.compile(rf"(.+?(?:{'|'.join(map(re.escape, SUFFIXES))}))[\"']?(?:[\s,;]+(.*))?", re.IGNORECASE)


@dataclass
class Entry:
    where: str  # file and line
    path: str  # as written
    label: object  # None where the file gives none
    split: str | None = None  # as written


def read_text_list(file: Path) -> list[Entry]:
    """Lines of a path and a label, or of a path alone."""
    rows = []
    for number, line in _lines(file):
        found = PATH_AND_LABEL.fullmatch(line) or re.fullmatch(r"(.+?)(?:\s+(-?\d+))?", line)
        assert found is not None
        rows.append((f"{file}, line {number}", found[1].strip("\"'"), (found[2] or "").strip("\"'")))
    labels = typed([label for _, _, label in rows])
    return [Entry(where, path, label) for (where, path, _), label in zip(rows, labels, strict=True)]


def read_table(file: Path, options: Dataset, folder_of: dict[str, str]) -> list[Entry]:
    """No entries if it is not about the pictures, of which `folder_of` gives the folder's name by name and stem."""
    is_json = file.suffix.lower() == ".jsonl"
    rows = _json_rows(file) if is_json else _csv_rows(file)
    if not rows:
        raise UserError(f"{file} has no rows. Restore it, or go by the folders with dataset.layout=folders.")
    present = {_plain(column): column for _, row in rows for column in row}

    def column(chosen: str | None, usual: tuple[str, ...]) -> str | None:
        return next((present[name] for name in ([_plain(chosen)] if chosen else usual) if name in present), None)

    paths, splits = column(options.image_column, PATH_COLUMNS), column(None, SPLIT_COLUMNS)
    labels = column(options.label_column, (*LABEL_COLUMNS, "class_name", "category", "target"))
    if options.image_column and not paths:
        raise UserError(f"{file} has no column '{options.image_column}'. {suggest(options.image_column, present)}")
    if paths is None or labels is None:
        _refuse_unread_labels(file, [row for _, row in rows], paths, folder_of)
    if paths is None:
        return []
    if not splits and (flag := column(None, ("is_valid",))):
        splits = "split"
        for _, row in rows:
            row[splits] = {"true": "valid", "1": "valid", "false": "train", "0": "train"}.get(
                str(row.get(flag)).lower()
            )
    values = [row.get(labels or "") if labels else None for _, row in rows]
    values = values if is_json or not labels else typed([str(value or "") for value in values])
    return [
        Entry(where, str(row.get(paths) or ""), value, str(row.get(splits) or "") if splits else None)
        for (where, row), value in zip(rows, values, strict=True)
    ]


def _refuse_unread_labels(
    file: Path, rows: list[dict[str, object]], paths: str | None, folder_of: dict[str, str]
) -> None:
    """A table that names pictures may hold their classes, unless it only repeats their folders."""
    cells = [{column: str(value) for column, value in row.items()} for row in rows]
    folders = [{folder_of.get(re.split(r"[/\\]", cell)[-1]) for cell in row.values()} - {None} for row in cells]
    if not any(folders) or all(found & set(row.values()) for found, row in zip(folders, cells, strict=True)):
        return
    columns = list(dict.fromkeys(column for row in cells for column in row))
    spare = [column for column in columns if column.lower() not in {*CAPTION_COLUMNS, *SPLIT_COLUMNS, "is_valid"}]
    if paths is None or any(1 < len({row.get(column) for row in cells}) < len(cells) for column in spare):
        raise UserError(
            f"{file} lists pictures, but none of its columns ({some(columns)}) is known to hold their "
            f"{'labels' if paths else 'file names'}. Start it with a header row, and set dataset.image_column and "
            "dataset.label_column; or go by the folders, with dataset.layout=folders."
        )


def read_cub(folder: Path) -> list[Entry]:
    """CUB-200 and NABirds: files of "image id, value" lines."""
    paths, labels, in_training = (
        _by_id(folder / name) for name in ("images.txt", "image_class_labels.txt", "train_test_split.txt")
    )
    written = _by_id(folder / "classes.txt") if (folder / "classes.txt").is_file() else {}
    names = dict(zip(written, distinct(list(written.values())), strict=True))
    entries = []
    for image, path in paths.items():
        where, label = f"{folder / 'images.txt'}, image {image}", labels.get(image)
        if label is None or in_training.get(image) not in ("0", "1") or (names and label not in names):
            raise UserError(f"{where} has no valid class or split in the files beside it. Unpack the archive again.")
        entries.append(Entry(where, path, names.get(label, label), "train" if in_training[image] == "1" else "test"))
    return entries


def _plain(column: str) -> str:
    return "_".join(column.lower().split())


def _by_id(file: Path) -> dict[str, str]:
    pairs = [(number, line.split(maxsplit=1)) for number, line in _lines(file)]
    if short := [number for number, pair in pairs if len(pair) < 2]:
        raise UserError(f"{file}, line {short[0]} must give an id and a value. Unpack the archive again.")
    return {pair[0]: pair[1] for _, pair in pairs}


def _text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None


def _lines(file: Path) -> list[tuple[int, str]]:
    return [(number, line.strip()) for number, line in enumerate(_text(file).split("\n"), 1) if line.strip()]


def _csv_rows(file: Path) -> list[tuple[str, dict[str, object]]]:
    text = re.sub(r"\Asep=.$", "", _text(file), flags=re.MULTILINE)  # Excel's note of the delimiter
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        lines = [(reader.line_num, [cell.strip() for cell in line]) for line in reader if "".join(line).strip()]
    except csv.Error as error:
        raise UserError(f"{file}, line {reader.line_num} is not valid CSV: {error}.") from None
    rows: list[tuple[str, dict[str, object]]] = []
    header = lines[0][1] if lines else []
    if repeated := [name for name, count in Counter(map(str.lower, header)).items() if name and count > 1]:
        raise UserError(f"{file} has more than one column called {some(repeated)}. Rename one.")
    for number, cells in lines[1:]:
        if any(cells[len(header) :]):
            raise UserError(
                f"{file}, line {number} has more cells than the header. Quote values that hold '{delimiter}'."
            )
        rows.append((f"{file}, line {number}", dict(zip(header, cells, strict=False))))
    return rows


def _json_rows(file: Path) -> list[tuple[str, dict[str, object]]]:
    rows = []
    for number, line in _lines(file):
        try:
            rows.append((f"{file}, line {number}", {**json.loads(line)}))
        except (ValueError, TypeError):
            raise UserError(f"{file}, line {number} is not a JSON object. Mend or remove the line.") from None
    return rows
