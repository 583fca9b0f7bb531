"""What a run that goes on from another takes over from it, and how it finds that parent again."""

import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cil_lightning.common.errors import UserError
from cil_lightning.config.settings import Inherited, Settings
from cil_lightning.store.run_folder import RunFolder


def inheritance(parent: RunFolder, stored: Settings) -> list[Inherited]:
    """All of a finished run's tasks."""
    results, provenance = parent.read_finished_results(), parent.read_whole_provenance()
    tasks, fingerprints = stored.inherited_tasks, provenance.get("test_fingerprints", [])
    classes = sum(results["task_sizes"][:tasks])
    if {len(fingerprints), len(provenance.get("test_checksums", []))} - {0, len(results["task_sizes"])}:
        raise UserError(f"{parent.provenance_file} is damaged: it does not cover the tasks of results.json.")
    own = Inherited(
        dataset=stored.dataset,
        class_names=results["class_names"][classes:],
        class_order=results["class_order"][classes:],
        task_sizes=results["task_sizes"][tasks:],
        test_fingerprints=fingerprints[tasks:],
        test_checksums=provenance.get("test_checksums", [])[tasks:],
        revisited=provenance.get("revisited", []),
    )
    return [*stored.inherited, *[own] * bool(own.task_sizes)]


def places(parent: RunFolder, child: RunFolder) -> list[str]:
    """Two ways to the parent, so that either of them, or both together, may move."""
    found = [str(parent.path)]
    with suppress(ValueError):  # on another drive
        found.insert(0, os.path.relpath(parent.path, child.path))
    return found


def find_parent(child: RunFolder) -> RunFolder | None:
    provenance = child.read_provenance()
    record = provenance["parent"] if isinstance(provenance.get("parent"), dict) else {}
    for path in _candidates(child, record.get("places"), str(provenance.get("command"))):
        with suppress(UserError, OSError, ValueError):
            if RunFolder(path).read_provenance().get("run_id") == record.get("run_id", ""):
                return RunFolder(os.path.normpath(path))
    return None


def _candidates(child: RunFolder, recorded: object, command: str) -> Iterator[Path]:
    if isinstance(recorded, list):
        yield from (child.path / str(place) for place in recorded)
    with suppress(ValueError):  # Early runs name their parent only in their command.
        yield from (Path(word[7:].strip("'")) for word in shlex.split(command) if word.startswith("extend="))
