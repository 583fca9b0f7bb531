"""Parses the text files that list pictures into rows: delimited tables, JSON Lines, and lists of paths."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from cil_lightning.common.errors import UserError, shortlist
from cil_lightning.data.pictures.decoding import SUFFIXES

TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".txt")
DELIMITERS = ",;\t| "
LINES_OF_TITLE = 30  # at most
ANY_SUFFIX = "|".join(map(re.escape, SUFFIXES))
FILE_NAME = re.compile(rf".+(?:{ANY_SUFFIX})", re.IGNORECASE)
FILE_AND_LABEL = re.compile(rf"(?P<path>.+?(?:{ANY_SUFFIX}))[\"']?(?:(?P<gap>[\s,;|]+)(?P<label>.*))?", re.IGNORECASE)
# Without a suffix, only the pictures can tell which of these a list's lines are.
ID_AND_NUMBER = re.compile(r"(?P<path>.+?)(?:(?P<gap>\s+)(?P<label>-?\d+))?")
WORD_AND_LABEL = re.compile(r"(?P<path>.[^\s,;|]*)(?:(?P<gap>[\s,;|]+)(?P<label>.*))?")

Row = tuple[int, dict[str, object]]  # its line, and its cells by column


@dataclass(frozen=True)
class TextTable:
    """The cells of a text file."""

    file: Path
    rows: list[Row]
    has_header: bool = True  # or else its columns are `path` and `label`

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for _, cells in self.rows for column in cells))

    def texts(self, column: str) -> list[str]:
        return ["" if (cell := cells.get(column)) is None else str(cell) for _, cells in self.rows]


def plain(column: str) -> str:
    return "_".join(column.lstrip("#").lower().split())


def read_text(file: Path) -> str:
    """UTF-8, or the Unicode that its first bytes announce. Files that were joined have such a mark within them too."""
    content = file.read_bytes()
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UserError(
            f'{file}, line {line} is not UTF-8 text. Save the file as UTF-8, which Excel calls "CSV UTF-8".'
        ) from None
    return re.sub(r"\r\n?", "\n", text.replace("\ufeff", ""))


def numbered_lines(text: str) -> list[tuple[int, str]]:
    return [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]


def read_table(file: Path, path_columns: Collection[str], other_columns: Collection[str]) -> TextTable | None:
    """None if it has no header. The header is the first of the rows that have the most of those two kinds of name."""
    text = read_text(file)
    if file.suffix.lower() == ".jsonl":
        return TextTable(file, _json_rows(file, text))
    lines, headers = text.split("\n"), []
    for index, line in enumerate(islice(lines, LINES_OF_TITLE)):
        if FILE_AND_LABEL.fullmatch(line.strip()):
            break
        for delimiter in DELIMITERS:
            names = [
                plain(cell) for cell in next(csv.reader([line[: 10**5]], **_dialect(delimiter)), ()) if cell.strip()
            ]
            has_path, others = any(name in path_columns for name in names), sum(name in other_columns for name in names)
            # Spaces also part the words of a title, and a .txt file is usually a list.
            if delimiter == " " and not (has_path and others and (others + 1 == len(names) or "split" in names)):
                continue
            if has_path or (len(names) > 1 and file.suffix.lower() != ".txt"):
                headers.append(((has_path, bool(others), len(names) > 1, -index, len(names)), index, delimiter))
    if not headers:
        return None
    _, index, delimiter = max(headers, key=lambda header: header[0])
    return TextTable(file, _csv_rows(file, "\n" * index + "\n".join(lines[index:]), delimiter))


def read_list(file: Path, without_suffix: re.Pattern[str]) -> TextTable:
    """Lines of a path and a label, or of a path alone."""
    rows: list[Row] = []
    for number, line in numbered_lines(read_text(file)):
        if not (line := line.rstrip(",;|\t")):
            continue
        found = FILE_AND_LABEL.fullmatch(line) or without_suffix.fullmatch(line)
        assert found is not None
        label, delimiter = found["label"] or "", (found["gap"] or "").strip()[:1]
        if delimiter and delimiter in re.sub(r'"[^"]*"', "", label) and FILE_NAME.fullmatch(found["path"]):
            raise UserError(
                f"{file}, line {number} has more than a path and a label, but the file has no header. Start it with "
                "a row that names the columns, such as file_name,label,split."
            )
        rows.append((number, {"path": found["path"].strip("\"'"), "label": label.strip("\"'")}))
    return TextTable(file, rows, has_header=False)


def _dialect(delimiter: str) -> dict:
    return {"delimiter": delimiter, "skipinitialspace": True}


def _csv_rows(file: Path, text: str, delimiter: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text), **_dialect(delimiter), strict=True)
    try:
        lines = [(reader.line_num, [cell.strip() for cell in line]) for line in reader if "".join(line).strip()]
    except csv.Error as error:
        raise UserError(f"{file}, line {reader.line_num} is not valid CSV: {error}.") from None
    (_, header), rows = lines[0], []
    if lines[1:] and all(
        len(cells) == len(header) + 1 and cells[0].isdecimal() and cells[-1] for _, cells in lines[1:]
    ):
        header = ["", *header]  # R writes none for its rows' numbers.
    if repeated := [name for name, count in Counter(map(str.lower, header)).items() if name and count > 1]:
        raise UserError(f"{file} has more than one column called {shortlist(repeated)}. Rename one.")
    for number, cells in lines[1:]:
        if any(cells[len(header) :]):
            raise UserError(
                f"{file}, line {number} has more cells than the header. Quote values that hold '{delimiter}'."
            )
        if cells != header:  # as in files that were joined
            rows.append((number, dict[str, object](zip(header, cells, strict=False))))
    return rows


def _json_rows(file: Path, text: str) -> list[Row]:
    rows = []
    for number, line in numbered_lines(text):
        try:
            rows.append((number, {**json.loads(line)}))
        except (ValueError, TypeError):
            raise UserError(f"{file}, line {number} is not a JSON object. Write one object on each line.") from None
    return rows
