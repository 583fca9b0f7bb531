"""Lets a requeued SLURM job find the folder of its earlier life, though the default folder is named by the clock."""

import os
from pathlib import Path

from cil_lightning.common.files import digest
from cil_lightning.store.run_folder import RunFolder


def is_first_rank() -> bool:
    return os.environ.get("RANK", os.environ.get("SLURM_PROCID", "0")) == "0"


def _note(identity: object) -> Path | None:
    job = os.environ.get("SLURM_JOB_ID")
    if local_job := os.environ.get("SUBMITIT_LOCAL_JOB_ID"):
        job, identity = local_job, [identity, os.environ.get("SUBMITIT_FOLDER")]
    # Under the working folder, which a new node shares.
    return Path("outputs", ".slurm", f"{job}-{digest(identity)}") if job else None


def previous_attempt(identity: object) -> RunFolder | None:
    note = _note(identity)
    # submitit's local executor counts no restarts, but runs a job's command only once in each.
    restarted = int(os.environ.get("SLURM_RESTART_COUNT", 0)) or "SUBMITIT_LOCAL_JOB_ID" in os.environ
    if note and restarted and note.exists():
        folder = RunFolder(note.read_text(encoding="utf-8"))
        return folder if folder.config_file.exists() else None
    return None


def remember(identity: object, folder: RunFolder) -> None:
    if (note := _note(identity)) and is_first_rank() and not folder.holds_run():
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(str(folder.path), encoding="utf-8")
