"""Writes a command's files into a folder that may also hold the user's own, such as a paper.tex."""

import re
from collections.abc import Sequence
from pathlib import Path

from cil_lightning.common.errors import UserError, notice, shortlist
from cil_lightning.common.written import checksum, recorded
from cil_lightning.data.pictures.own_outputs import names_by_form
from cil_lightning.reporting.output_file import OutputFile, numbered, refuse_file_as_folder


class OutputFolder:
    """A file that may not be replaced stays, and the new one gets a number. Make it before the long work."""

    def __init__(self, path: Path, force: bool = False, inputs: Sequence[Path] = ()) -> None:
        refuse_file_as_folder(path)
        if OutputFile(path / "any", inputs=inputs).belongs_to_a_run():
            raise UserError(f"{path} holds a run's own files. Name another folder.")
        self.path, self._force, self._inputs = path, force, inputs
        self._unrecorded = names_by_form(path, but=recorded(path))
        self._written: set[str] = set()

    def write(self, name: str, content: str | bytes) -> Path:
        content = content.encode(errors="backslashreplace") if isinstance(content, str) else content
        wanted = self.path / name
        files = (OutputFile(one, self._force, self._inputs, self._has_our_form) for one in numbered(wanted))
        file = next(one for one in files if _holds(one.path, content) or not one.objection())
        if file.path != wanted:
            notice(f"{wanted} is yours, or was edited, so it stays as it is. The new one is {file.path.name}.")
        file.force |= _holds(file.path, content)
        with file.open() as stream:
            stream.write(content)
        self._written.add(file.path.name)
        return file.path

    def note_stale_files(self) -> None:
        earlier = {self.path / name: known for name, known in recorded(self.path).items() if name not in self._written}
        stale = [file for file, known in earlier.items() if file.is_file() and checksum(file) in known]
        if names := sorted(file.name for file in stale if file.suffix != ".bak"):
            notice(
                f"These files in {self.path} are from an earlier command, and were not refreshed: {shortlist(names)}."
            )

    def _has_our_form(self, file: Path) -> bool:
        return any(re.fullmatch(pattern, file.name) for pattern in self._unrecorded)


def _holds(file: Path, content: bytes) -> bool:
    return file.is_file() and file.read_bytes() == content
