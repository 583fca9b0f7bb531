"""Writes that leave either the old file or the new one, and the check of a stored format's version."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from cil_lightning.errors import UserError


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """The caller is the only writer, so a fixed name beside the target lets no killed write pile up."""
    partial = path.with_name(f"{path.name}.partial")
    try:
        partial.unlink(missing_ok=True)  # In a folder from elsewhere it could be a link.
        with partial.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic_file(path) as stream:
        stream.write(text.encode())


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def check_version(content: Any, path: Path, supported: int) -> dict[str, Any]:
    version = content.get("format_version") if isinstance(content, dict) else None
    if not isinstance(version, int):
        raise UserError(f"{path} is damaged or was not written by cil_lightning: it has no format version.")
    if version > supported:
        raise UserError(
            f"{path} has the newer format version {version}; this reads {supported}. Upgrade cil_lightning."
        )
    return content
