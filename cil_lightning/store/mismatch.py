"""Refusals of a file that another run wrote."""

from pathlib import Path
from typing import Any

from cil_lightning.common.errors import UserError


def of_another_run(file: Path, sign: str) -> UserError:
    return UserError(f"{file} belongs to another run: {sign}. Put the run's own files back.")


def refuse_other_results(file: Path, results: dict[str, Any], key: str, own: list[Any]) -> None:
    """Hold a checkpoint's list against that of results.json, which may be a task behind until the run has finished."""
    if isinstance(theirs := results.get(key), list):
        shared = None if results.get("status") == "finished" else min(len(own), len(theirs))
        if own[:shared] != theirs[:shared]:
            raise of_another_run(file, "its tasks are not those of results.json")
