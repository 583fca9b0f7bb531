"""The checksums of the outputs that we wrote into a folder, which tell them from the user's own and edited files."""

import hashlib
import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

REGISTER = ".written_by_cil_lightning"
HEADER = "# format_version 1"


def checksum(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def recorded(folder: Path) -> dict[str, set[str]]:
    """By name, the checksum of all that we have written under it."""
    entries = defaultdict(set)
    with suppress(OSError):
        for line in (folder / REGISTER).read_text("utf-8", "replace").splitlines():
            content, _, name = line.partition("  ")
            if name:
                entries[unquote(name, errors="surrogateescape")].add(content)
    return dict(entries)


def record(file: Path, content: str) -> None:
    """Entries are only appended, each in one write, so that no writer needs a lock or loses another's."""
    if content in recorded(file.parent).get(file.name, ()):
        return
    register = file.with_name(REGISTER)
    # In a shared folder it may be someone else's. Without an entry, a file is only treated with more care.
    with suppress(PermissionError):
        if register.is_symlink():
            register.unlink()
        with register.open("a", encoding="utf-8") as stream:
            stream.write(f"{'' if stream.tell() else HEADER}\n{content}  {quote(os.fsencode(file.name))}")
