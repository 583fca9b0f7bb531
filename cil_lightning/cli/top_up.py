"""Lets a sweep go on in a folder that holds an earlier one's runs, whatever numbers its jobs now have."""

import json
import os
from itertools import count
from pathlib import Path

from filelock import FileLock

from cil_lightning.reporting.runs import find_runs
from cil_lightning.settings import Settings
from cil_lightning.store.files import write_text
from cil_lightning.store.run_folder import RunFolder

EARLIER = ".earlier_runs.json"


def note_earlier_runs(sweep: Path) -> None:
    """Before any job starts. So all jobs and ranks choose by the same list, on any machine, and need no lock."""
    found = [os.path.relpath(path, sweep) for path in find_runs([sweep])]
    if found or (sweep / EARLIER).exists():
        with FileLock(sweep / f"{EARLIER}.lock"):  # Under torchrun, every rank writes it.
            write_text(sweep / EARLIER, json.dumps(found))


def earlier_runs(sweep: Path) -> list[RunFolder]:
    file = sweep / EARLIER
    return [RunFolder(sweep / path) for path in json.loads(file.read_text(encoding="utf-8"))] if file.exists() else []


def same_job(
    candidates: list[RunFolder], settings: Settings, parent: RunFolder | None, varied: set[str]
) -> RunFolder | None:
    """A finished one, if there are several."""
    if not candidates:
        return None
    from cil_lightning.engine.startup.same_job import Wanted

    return max(filter(Wanted(settings, parent, varied).is_in, candidates), key=RunFolder.has_finished, default=None)


def free_folder(own: Path, earlier: list[RunFolder]) -> RunFolder:
    """A later job may have any number, but none has a name such as 3-2."""
    taken = {folder.path for folder in earlier}
    names = (own.with_name(f"{own.name}-{turn}") if turn > 1 else own for turn in count(1))
    return next(folder for folder in map(RunFolder, names) if folder.path not in taken)


def going_on(folder: RunFolder, asked: Settings) -> Settings:
    """The present command's devices and paths, with what the run's start-up settled."""
    stored = folder.read_settings()
    reading = {key: getattr(stored.dataset, key) for key in ("grey_range", "layout_version")}
    settled = {key: getattr(stored, key) for key in ("memory", "classifiers", "confidence", "train", "head")}
    settled["trainer"] = asked.trainer.model_copy(update={"gradient_clip_val": stored.trainer.gradient_clip_val})
    return asked.model_copy(update=settled | {"dataset": asked.dataset.model_copy(update=reading)})
