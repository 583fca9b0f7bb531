"""images.npz: the ledger of a run's images, and the past that its split was made against."""

from typing import Any

import numpy as np

from cil_lightning.common.errors import UserError
from cil_lightning.common.files import atomic_file, check_version
from cil_lightning.config.settings import Inherited, Settings
from cil_lightning.scenarios.former_names import classes_after
from cil_lightning.scenarios.ledger import ENTRY, Ledger, Past, entries
from cil_lightning.store.checkpoint_io import load_checkpoint
from cil_lightning.store.lineage import inheritance
from cil_lightning.store.migrations import FORMAT_VERSION
from cil_lightning.store.migrations.ledger import ledger_of_model
from cil_lightning.store.run_folder import RunFolder


class NoLedger(UserError):
    """A run's images.npz is missing."""


def write_ledger(folder: RunFolder, run_id: str, ledger: Ledger, past: Past) -> None:
    content: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "run_id": run_id,
        "ledger": ledger,
        "past": past.ledger,
    }
    content |= {} if past.copies is None else {"copies": past.copies}
    with atomic_file(folder.ledger_file) as stream:
        np.savez_compressed(stream, **content)


def read_ledger(folder: RunFolder, settings: Settings) -> Ledger:
    """The ledger of all the run's tasks."""
    if folder.ledger_file.exists():
        return _read(folder)["ledger"]
    finished = folder.results_file.exists() and folder.provenance_file.exists() and folder.has_finished()
    return _without_file(folder, inheritance(folder, settings) if finished else settings.inherited)


def past_of_extension(parent: RunFolder | None) -> Past:
    return Past(read_ledger(parent, parent.read_settings()) if parent else entries())


def read_past(folder: RunFolder, settings: Settings) -> Past:
    if folder.ledger_file.exists():
        stored = _read(folder)
        return Past(stored["past"], stored.get("copies"))
    if not settings.inherited:
        return Past(entries())
    ledger = _without_file(folder, settings.inherited)
    return Past(ledger[ledger["label"] < len(classes_after(settings.inherited)[0])])


def _read(folder: RunFolder) -> dict[str, Any]:
    file = folder.ledger_file
    try:
        with np.load(file) as archive:
            stored = {name: one if one.ndim else one.item() for name, one in archive.items()}
    except PermissionError:
        raise
    except Exception as error:  # NumPy, zipfile and zlib each have their own.
        raise UserError(f"{file} is damaged. Restore a good copy.") from error
    check_version(stored, file, FORMAT_VERSION)
    if any(getattr(stored.get(name), "dtype", None) != ENTRY for name in ("ledger", "past")):
        raise UserError(f"{file} is damaged. Restore a good copy.")
    if folder.provenance_file.exists() and folder.read_provenance().get("run_id") != stored.get("run_id"):
        raise UserError(
            f"{file} belongs to another run: its id is not that of provenance.json. Put the run's own back."
        )
    return stored


def _without_file(folder: RunFolder, history: list[Inherited]) -> Ledger:
    ledger = ledger_of_model(load_checkpoint(folder.model_file, ("learner", "class_names")), history)
    if ledger is None:
        raise NoLedger(f"{folder.path} lacks its {folder.ledger_file.name}, which lists the images that it knows.")
    return ledger
