"""What a run that goes on from another takes over from it, and how it finds that parent again."""

import os
from contextlib import suppress

from cil_lightning.common.errors import UserError
from cil_lightning.config.settings import Inherited, Settings
from cil_lightning.store.run_folder import RunFolder


def inheritance(parent: RunFolder, stored: Settings) -> list[Inherited]:
    """The history that a run made from this finished one inherits: its own history, and then its tasks."""
    results, provenance = parent.read_finished_results(), parent.read_whole_provenance()
    if not stored.is_class_incremental:
        raise UserError(
            f"Only a class-incremental run is extended or edited, and {parent.path} has {results['scenario']}."
        )
    tasks, fingerprints = stored.inherited_tasks, provenance["test_fingerprints"]
    classes = sum(results["task_sizes"][:tasks])
    if {len(fingerprints), len(provenance["test_checksums"])} - {0, len(results["task_sizes"])}:
        raise UserError(f"{parent.provenance_file} is damaged: it does not cover the tasks of results.json.")
    own = Inherited(
        dataset=stored.dataset,
        class_names=results["class_names"][classes:],
        class_order=results["class_order"][classes:],
        task_sizes=results["task_sizes"][tasks:],
        test_fingerprints=fingerprints[tasks:],
        test_checksums=provenance["test_checksums"][tasks:],
        revisited=provenance["revisited"],
    )
    return [*stored.inherited, own] if own.task_sizes else list(stored.inherited)


def places(parent: RunFolder, child: RunFolder) -> list[str]:
    """Two ways to the parent, so that either of them, or both together, may move."""
    found = [str(parent.path)]
    with suppress(ValueError):  # on another drive
        found.insert(0, os.path.relpath(parent.path, child.path))
    return found


def find_parent(child: RunFolder) -> RunFolder | None:
    """The run that this one was made from, if it is still at one of the recorded places."""
    record = child.read_whole_provenance()["parent"] or {}
    for path in (child.path / str(place) for place in record.get("places", ())):
        with suppress(UserError, OSError, ValueError):
            if RunFolder(path).read_whole_provenance()["run_id"] == record.get("run_id"):
                return RunFolder(os.path.normpath(path))
    return None
