"""Writes that leave either the old file or the new one, and the check of a stored format's version."""

import hashlib
import json
import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock

from cil_lightning.common.errors import UserError

# Of the files that exist only during a write.
UNDER_WAY = ".cil_lightning-"
ABANDONED_AFTER_SECONDS = 3600


@contextmanager
def atomic_file(path: Path, private: bool = False) -> Iterator[BinaryIO]:
    """Write a file whole or not at all. The last of several writers wins. Only its owner can read a `private` one."""
    prefix = f"{UNDER_WAY}{digest(path.name)}-"
    remove_abandoned(path.parent, prefix)
    partial = path.with_name(f"{prefix}{uuid.uuid4().hex}.partial")
    with _holding(partial):
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if private else 0o666)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, path)


@contextmanager
def _holding(partial: Path) -> Iterator[None]:
    """Removes the file at the end. A writer holds its lock from before it exists, until it is done or dies."""
    lock = partial.with_suffix(".lock")
    held = FileLock(lock).acquire(timeout=0)
    try:
        with held:
            try:
                yield
            finally:
                partial.unlink(missing_ok=True)
    finally:
        lock.unlink(missing_ok=True)


def remove_abandoned(folder: Path, prefix: str) -> None:
    """What killed writers left. Other targets' files wait, as some clusters' locks do not reach other machines."""
    for name in os.listdir(folder):
        if name.startswith(UNDER_WAY) and name.endswith(".partial"):
            partial = folder / name
            with suppress(OSError):  # Its writer lives, has just finished, or is another user.
                due = name.startswith(prefix) or time.time() - partial.stat().st_mtime > ABANDONED_AFTER_SECONDS
                # In a folder from elsewhere the lock could be a link.
                if due and not partial.with_suffix(".lock").is_symlink():
                    with _holding(partial):
                        pass


def write_text(path: Path, text: str, private: bool = False) -> None:
    with atomic_file(path, private) as stream:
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
