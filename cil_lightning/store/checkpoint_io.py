"""Checkpoint files: tensors and plain containers, versioned, checked, and loaded without running code."""

import json
import zipfile
from pathlib import Path
from typing import Any

import torch

from cil_lightning.common.errors import UserError
from cil_lightning.common.files import atomic_file
from cil_lightning.store.migrations import FORMAT_VERSION, migrate
from cil_lightning.store.run_folder import RunFolder


def save_checkpoint(path: Path, content: dict[str, Any]) -> None:
    # torch calls into Python for every number that it pickles, and there are millions in large confusion matrices.
    content = content | {"measured": json.dumps(content["measured"])} if "measured" in content else content
    try:
        with atomic_file(path) as stream:
            torch.save({"format_version": FORMAT_VERSION, **content}, stream)
    except (OSError, RuntimeError) as error:
        # torch turns whatever stopped its writer, a signal too, into a RuntimeError.
        cause = error.__context__ if isinstance(error, RuntimeError) and error.__context__ else error
        if not isinstance(cause, Exception):
            raise cause from None
        raise UserError(f"{path} could not be written ({cause}). Earlier checkpoints are intact.") from error


def load_checkpoint(path: Path, entries: tuple[str, ...] = ()) -> dict[str, Any]:
    """`entries` tell the wanted kind of checkpoint from the others."""
    try:
        # torch.load does not compare the archive's checksums.
        with zipfile.ZipFile(path) as archive:
            if archive.testzip() is not None:
                raise zipfile.BadZipFile
        content = torch.load(path, map_location="cpu", weights_only=True)
    except (FileNotFoundError, PermissionError):
        raise
    except Exception as error:
        raise UserError(
            f"{path} is damaged, or holds more than tensors and plain data. Restore a good copy."
        ) from error
    if "measured" in migrate("checkpoint", content, path, RunFolder(path.parent).read_if_sound):
        content["measured"] = json.loads(content["measured"])
    if set(entries) - content.keys():
        raise UserError(f"{path} is another kind of checkpoint than its name says. Put the run's own file back.")
    return content
