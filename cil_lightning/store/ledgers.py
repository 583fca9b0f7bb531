"""images.npz: the ledger of a run's images, and the past that its split was made against."""

from typing import Any

import numpy as np

from cil_lightning.common.errors import UserError
from cil_lightning.common.files import atomic_file, check_version
from cil_lightning.config.settings import Inherited, Settings
from cil_lightning.scenarios.former_names import classes_after, present_name
from cil_lightning.scenarios.ledger import ENTRY, Ledger, Past, Role, entries
from cil_lightning.store.checkpoint_io import load_checkpoint
from cil_lightning.store.lineage import inheritance
from cil_lightning.store.run_folder import RunFolder

LEDGER_VERSION = 3


class NoLedger(UserError):
    pass


def write_ledger(folder: RunFolder, run_id: str, ledger: Ledger, past: Past) -> None:
    content: dict[str, Any] = {
        "format_version": LEDGER_VERSION,
        "run_id": run_id,
        "ledger": ledger,
        "past": past.ledger,
    }
    content |= {} if past.copies is None else {"copies": past.copies}
    with atomic_file(folder.ledger_file) as stream:
        np.savez_compressed(stream, **content)


def read_ledger(folder: RunFolder, settings: Settings) -> Ledger:
    """Of all the run's tasks."""
    if folder.ledger_file.exists():
        return _read(folder)["ledger"]
    finished = folder.results_file.exists() and folder.provenance_file.exists() and folder.has_finished()
    return _before_ledgers(folder, inheritance(folder, settings) if finished else settings.inherited)


def past_of_extension(parent: RunFolder | None) -> Past:
    return Past(read_ledger(parent, parent.read_settings()) if parent else entries())


def read_past(folder: RunFolder, settings: Settings) -> Past:
    if folder.ledger_file.exists():
        stored = _read(folder)
        return Past(stored["past"], stored.get("copies"))
    if not settings.inherited:
        return Past(entries())
    ledger = _before_ledgers(folder, settings.inherited)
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
    check_version(stored, file, LEDGER_VERSION)
    if any(getattr(stored.get(name), "dtype", None) != ENTRY for name in ("ledger", "past")):
        raise UserError(f"{file} is damaged. Restore a good copy.")
    if folder.provenance_file.exists() and folder.read_provenance().get("run_id") != stored.get("run_id"):
        raise UserError(
            f"{file} belongs to another run: its id is not that of provenance.json. Put the run's own back."
        )
    return stored


def _before_ledgers(folder: RunFolder, history: list[Inherited]) -> Ledger:
    """Format 2 has the checksums of test images in its history, and the others in model.pt. Format 1 has none."""
    stored = load_checkpoint(folder.model_file, ("learner", "class_names"))
    if stored["format_version"] >= LEDGER_VERSION:
        raise NoLedger(f"{folder.path} lacks its {folder.ledger_file.name}, which lists the images that it knows.")
    records, parts = stored["learner"].get("records", {}), [entries()]
    held_out = "kept" in records and records["probes"] is not None
    for key, role in [("trained_on", Role.TRAINED)] * ("trained_on" in records) + [("kept", Role.HELD_OUT)] * held_out:
        checksums, labels = (records[key][name].numpy() for name in ("checksums", "labels"))
        parts.append(entries(checksums.astype(np.uint64), label=labels, role=role, task=-1))
    tasks = [
        (step, inherited.test_checksums[index] if inherited.test_checksums else {})
        for step, inherited in enumerate(history)
        for index in range(len(inherited.task_sizes))
    ]
    for task, (step, classes) in enumerate(tasks):
        for name, text in classes.items():
            if (now := present_name(name, history[step:])) in stored["class_names"]:
                checksums = np.frombuffer(bytes.fromhex(text), ">u8")
                parts.append(entries(checksums, label=stored["class_names"].index(now), role=Role.SCORED, task=task))
    return np.concatenate(parts)
