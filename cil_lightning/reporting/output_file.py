"""The one policy on what a command's output may replace. docs/serving.md states it."""

import argparse
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import BinaryIO

from cil_lightning.common.errors import UserError, notice
from cil_lightning.common.files import atomic_file
from cil_lightning.common.written import checksum, record, recorded
from cil_lightning.data.pictures.files import has_picture_content
from cil_lightning.data.pictures.own_outputs import is_run
from cil_lightning.store.run_folder import RunFolder


def add_force_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="also replace files that are yours, or were edited")


@dataclass
class OutputFile:
    """A file that a command is about to write."""

    path: Path
    force: bool = False
    inputs: Sequence[Path] = ()  # the files and folders that the command reads, runs too
    has_our_form: Callable[[Path], bool] = lambda _: False  # asked of a file that no register knows

    def objection(self) -> str | None:
        """Why it may not be written, and the cure."""
        if self.path.is_dir():
            return "is a folder. Name the file to write"
        if self.belongs_to_a_run():
            return "is a file of a run, which even --force does not replace. Choose another name"
        if not self._holds_something():
            return None
        # In this order, since another writer records its file before it puts it in place.
        content, known = checksum(self.path), self._checksums()
        if content in known:
            return None
        if not known and self._is_an_input():
            return "is an input, which even --force does not replace. Choose another name"
        if self.force or (not known and self.has_our_form(self.path)):
            return None
        cause = "was edited since it was written" if known else "was not written by cil_lightning"
        return f"{cause}. Choose another name, or add --force to replace it"

    def check(self) -> None:
        """Refuse a file that may not be written. Call it before the long work."""
        if objection := self.objection():
            raise UserError(f"{self.path} {objection}.")
        refuse_file_as_folder(self.path.parent)

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        if self.path.exists() and not self.path.is_file():  # A pipe or a device cannot be replaced.
            with self.path.open("wb") as device:
                yield device
            return
        (real := self.path.resolve()).parent.mkdir(parents=True, exist_ok=True)
        with atomic_file(real) as stream:
            yield stream
            stream.flush()
            self.check()  # The user may have saved a file there meanwhile.
            content = checksum(Path(stream.name))
            if self._holds_something() and not (self.force or self._checksums() or checksum(real) == content):
                _keep_copy(real)
            record(real, content)

    def _holds_something(self) -> bool:
        return self.path.is_file() and self.path.stat().st_size > 0

    def _checksums(self) -> set[str]:
        names = {self.path.absolute(), self.path.resolve()}
        return {content for file in names for content in recorded(file.parent).get(file.name, ())}

    def belongs_to_a_run(self) -> bool:
        real, given = self.path.resolve(), {path.resolve() for path in self.inputs}
        above = {folder: RunFolder(folder) for folder in real.parents}
        runs = [run for folder, run in above.items() if is_run(folder) or (folder in given and run.holds_run())]
        return any(real.is_relative_to(path) for run in runs for path in run.own_paths)

    def _is_an_input(self) -> bool:
        given = [path for path in self.inputs if path.exists()]
        places = (self.path.parent.resolve(), self.path.resolve())
        within = any(place.is_relative_to(path.resolve()) for path in given for place in places)
        return any(map(self.path.samefile, given)) or (within and has_picture_content(self.path))


def refuse_file_as_folder(folder: Path) -> None:
    if not (nearest := next(one for one in (folder, *folder.absolute().parents) if one.exists())).is_dir():
        raise UserError(f"{nearest} is a file, so nothing can be written into it. Name a folder.")


def numbered(file: Path) -> Iterator[Path]:
    return (file.with_stem(f"{file.stem}-{turn}") if turn > 1 else file for turn in count(1))


def _keep_copy(file: Path) -> None:
    copy = next(one for one in numbered(file.with_name(f"{file.name}.bak")) if not one.exists())
    record(copy, checksum(file))
    with file.open("rb") as source, atomic_file(copy, private=not file.stat().st_mode & 0o077) as stream:
        shutil.copyfileobj(source, stream)
    notice(f"{file} is an earlier output, with no checksum to show if it was edited. It is kept as {copy.name}.")
