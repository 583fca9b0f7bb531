"""Recognises our own outputs among the user's files, so that they are never read as data."""

import csv
import os
import re
from collections.abc import Callable, Container
from contextlib import suppress
from pathlib import Path

from cil_lightning.common.written import REGISTER, checksum, recorded

# For outputs without a register: the main file of each kind, what stands near its start, and the names beside it.
FORMS = {
    "index.html": (
        b"<title>Class-incremental results</title>",
        r"index\.html|table\.(csv|md|tex)"
        r"|(accuracy(_matrix)?|forgetting|confusion(_named)?|correction|memory)(_\d+)?\.(png|pdf)",
    ),
    "statistics.json": (b'{"format_version": 1, "class_names"', r"statistics\.json|(violin|polar)_\d+_\d+\.(png|pdf)"),
    "evaluation.json": (b'"format_version"', r"evaluation\.json|(mistakes|confusion)\.(png|pdf)"),
}
PREDICTIONS_HEADER = re.compile(
    r"path,class,confidence(,class_\d+,confidence_\d+)*(,unknown,unknown_score,likeliest_class)?\n"
)
EVALUATIONS_HEADER = b"image,true,predicted,confidence"


def is_run(folder: Path) -> bool:
    files = (["config.yaml", "provenance.json"], [".starting"])
    return any(all(os.path.exists(folder / name) for name in names) for names in files)


def holds_output(folder: Path) -> bool:
    """Whether the folder holds a run or another of our outputs, at any depth."""
    folders = (Path(path) for path, _, _ in os.walk(folder))
    return any(is_run(one) or (one / REGISTER).exists() or names_by_form(one) for one in folders)


def names_by_form(folder: Path, but: Container[str] = ()) -> list[str]:
    """The patterns of the names that go with the folder's main files."""
    return [names for main, (sign, names) in FORMS.items() if main not in but and sign in _start(folder / main)]


def outputs_in(folder: Path) -> Callable[[str], bool]:
    """Tells by its name whether a file there is ours. A figure stays one when edited, but a table is the user's."""
    # A report may have moved earlier figures there.
    written, patterns = recorded(folder), names_by_form(folder.parent if folder.name == "replaced" else folder)

    def is_output(name: str) -> bool:
        if name in written:
            return ".png" in name or ((folder / name).is_file() and checksum(folder / name) in written[name])
        return any(re.fullmatch(pattern, name) for pattern in patterns)

    return is_output if written or patterns else lambda _: False


def holds_predictions(file: Path) -> bool:
    return has_form_of_predictions(file) or _start(file).startswith(EVALUATIONS_HEADER)


def has_form_of_predictions(file: Path) -> bool:
    """Whether the file is as `predict` writes one, down to the line ends and decimals that a spreadsheet changes."""
    if not file.is_file():
        return False
    with (
        suppress(csv.Error, PermissionError),
        file.open(encoding="utf-8", errors="surrogateescape", newline="") as stream,
    ):
        if PREDICTIONS_HEADER.fullmatch(header := stream.readline(2**20)):
            width = header.count(",") + 1
            return all(len(row) == width and re.fullmatch(r"[01]\.\d{6}|nan", row[2]) for row in csv.reader(stream))
    return False


def _start(file: Path) -> bytes:
    if os.path.isfile(file):
        with suppress(PermissionError), file.open("rb") as stream:
            return stream.read(512)
    return b""
