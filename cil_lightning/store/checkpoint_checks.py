"""Loads a run's checkpoints, and refuses those that another run wrote."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from cil_lightning.common.errors import UserError
from cil_lightning.config.keys import differences, flatten
from cil_lightning.config.roles import IN_THE_NETWORK, STAMPED_SECTIONS, with_roles
from cil_lightning.config.settings import Settings
from cil_lightning.store.checkpoint_io import load_checkpoint
from cil_lightning.store.model_files import read_model, settings_in, with_learning, without_folders
from cil_lightning.store.run_folder import RunFolder
from cil_lightning.store.upgrade import upgrade_flat


def run_stamp(run_id: str, settings: Settings) -> dict[str, Any]:
    """What a checkpoint records of its run. Format 1 may lack it."""
    return {
        "run_id": run_id,
        "network_settings": _network_settings(settings),
        "training_settings": _training_settings(settings),
    }


def check_training(stored: dict[str, Any], file: Path, settings: Settings) -> None:
    """Training goes on only under the settings that it began with."""
    if "training_settings" in stored and (
        changed := _changes(stored["training_settings"], _training_settings(settings))
    ):
        raise _foreign(file, f"config.yaml differs in {'; '.join(changed)}")


def load_model(folder: RunFolder, settings: Settings) -> dict[str, Any]:
    """With all that further learning needs."""
    stored = with_learning(folder, load_for_prediction(folder, settings))
    _check_results(folder, "other_seconds", stored["measured"]["other_seconds"])
    return stored


def load_for_prediction(folder: RunFolder, settings: Settings) -> dict[str, Any]:
    """model.pt, held against whichever of the other files can be read."""
    stored = read_model(folder.model_file)
    # Before format 3, an extension starts from a copy of its parent's.
    inherited = "settings" not in stored and stored["tasks_done"] == settings.inherited_tasks
    if "settings" in stored:
        own = settings_in(stored)
        stored["network_settings"], plugins = _network_settings(own), own.method.plugins
    else:
        plugins = stored["learner"]["plugins"]
        _check_results(folder, "other_seconds", stored["measured"]["other_seconds"])
    _check_stamp(stored, folder.model_file, folder, settings, inherited)
    if (
        plugins.keys() != settings.method.plugins.keys()
        or settings.classifiers.keys() - stored["learner"]["classifiers"].keys()
    ):
        raise _foreign(folder.model_file, "its plugins or classifiers are not those of config.yaml")
    results = _check_results(folder, "class_names", stored["class_names"])
    if "task_sizes" not in stored:
        stored["task_sizes"] = _released_task_sizes(results, len(stored["class_names"]), stored["tasks_done"])
    if "finished" not in stored:
        edited = inherited and not settings.inherited[-1].task_sizes
        stored["finished"] = stored["tasks_done"] == len(stored["task_sizes"]) and (edited or not inherited)
    if results.get("status") == "finished" and not stored["finished"]:
        raise _foreign(folder.model_file, "its tasks are not those of results.json")
    stored["finished"] &= results.get("status", "finished") == "finished"
    return stored


def _check_results(folder: RunFolder, key: str, ours: list[Any]) -> dict[str, Any]:
    """Returns them, if they can be read. The checkpoint may be a task ahead, and no two runs take the same time."""
    results: dict[str, Any] = {}
    with suppress(UserError):
        results = folder.read_results()
    if isinstance(theirs := results.get(key), list):
        shared = None if results["status"] == "finished" else min(len(ours), len(theirs))
        if ours[:shared] != theirs[:shared]:
            raise _foreign(folder.model_file, "its tasks are not those of results.json")
    return results


def _released_task_sizes(results: dict[str, Any], classes: int, tasks: int) -> list[int]:
    """Without results.json any sizes will do, as no network of format 1 depends on more than their number."""
    sizes = results.get("task_sizes", [])
    sound = isinstance(sizes, list) and all(type(size) is int and size > 0 for size in sizes)
    if sound and len(sizes) >= tasks and sum(sizes[:tasks]) == classes:
        return sizes
    return [classes // tasks + (task < classes % tasks) for task in range(tasks)]


def load_progress(folder: RunFolder, settings: Settings) -> dict[str, Any]:
    stored = load_checkpoint(folder.progress_file, ("task", "training"))
    _check_stamp(stored, folder.progress_file, folder, settings)
    check_training(stored, folder.progress_file, settings)
    if any(state.keys() != settings.method.plugins.keys() for state in stored["plugins"]):
        raise _foreign(folder.progress_file, "its plugins are not those of config.yaml")
    return stored


def _check_stamp(
    stored: dict[str, Any], file: Path, folder: RunFolder, settings: Settings, inherited: bool = False
) -> None:
    if "run_id" not in stored:
        return
    sides = (
        {key: without_folders(value) for key, value in one.items()}
        for one in (stored["network_settings"], _network_settings(settings))
    )
    if changed := _changes(*sides):
        raise _foreign(file, f"config.yaml differs in {'; '.join(changed)}")
    provenance: dict[str, Any] = {}
    with suppress(UserError):
        provenance = folder.read_provenance()
    owner = provenance.get("parent") if inherited and provenance.get("run_id") != stored["run_id"] else provenance
    if isinstance(owner, dict) and owner.get("run_id", stored["run_id"]) != stored["run_id"]:
        raise _foreign(file, "its id is not that of provenance.json")


def _changes(stored: dict[str, Any], present: dict[str, Any]) -> list[str]:
    return differences(upgrade_flat(stored, present), present)


def _network_settings(settings: Settings) -> dict[str, Any]:
    return with_roles(flatten(settings.plain()), IN_THE_NETWORK)


def _training_settings(settings: Settings) -> dict[str, Any]:
    return flatten(settings.model_dump(mode="json", include=STAMPED_SECTIONS))


def _foreign(file: Path, sign: str) -> UserError:
    return UserError(f"{file} belongs to another run: {sign}. Put the run's own files back.")
