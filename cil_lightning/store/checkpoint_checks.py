"""Loads a run's checkpoints, and refuses those that another run wrote."""

from pathlib import Path
from typing import Any

from cil_lightning.config.keys import differences, flatten
from cil_lightning.config.roles import IN_THE_NETWORK, STAMPED_SECTIONS, with_roles
from cil_lightning.config.settings import Settings
from cil_lightning.store.checkpoint_io import load_checkpoint
from cil_lightning.store.mismatch import of_another_run, refuse_other_results
from cil_lightning.store.model_files import read_model, settings_in, with_learning, without_folders
from cil_lightning.store.run_folder import RunFolder


def run_stamp(run_id: str, settings: Settings) -> dict[str, Any]:
    """What a checkpoint records of its run."""
    return {
        "run_id": run_id,
        "network_settings": _network_settings(settings),
        "training_settings": _training_settings(settings),
    }


def check_training(stored: dict[str, Any], file: Path, settings: Settings) -> None:
    """Refuse to train on from a checkpoint under other settings than those that it began with."""
    _refuse_changes(file, stored["training_settings"], _training_settings(settings))


def load_model(folder: RunFolder, settings: Settings) -> dict[str, Any]:
    """model.pt together with learning.pt, which is all that further learning needs."""
    stored = with_learning(folder, load_for_prediction(folder, settings))
    # No two runs take the very same time, so the timings tell apart even two runs of one command.
    timings = stored["measured"]["other_seconds"]
    refuse_other_results(folder.model_file, folder.read_if_sound("results.json"), "other_seconds", timings)
    return stored


def load_for_prediction(folder: RunFolder, settings: Settings) -> dict[str, Any]:
    """model.pt, held against whichever of the run's other files can be read."""
    file, results = folder.model_file, folder.read_if_sound("results.json")
    own = settings_in(stored := read_model(file))
    _check_stamp(stored["run_id"], _network_settings(own), file, folder, settings)
    if (
        own.method.plugins.keys() != settings.method.plugins.keys()
        or settings.classifiers.keys() - stored["learner"]["classifiers"].keys()
    ):
        raise of_another_run(file, "its plugins or classifiers are not those of config.yaml")
    refuse_other_results(file, results, "class_names", stored["class_names"])
    if results.get("status") == "finished" and not stored["finished"]:
        raise of_another_run(file, "its tasks are not those of results.json")
    stored["finished"] &= results.get("status", "finished") == "finished"
    return stored


def load_progress(folder: RunFolder, settings: Settings) -> dict[str, Any]:
    """progress.pt, held against the run's settings and provenance."""
    stored = load_checkpoint(folder.progress_file, ("task", "training"))
    _check_stamp(stored["run_id"], stored["network_settings"], folder.progress_file, folder, settings)
    check_training(stored, folder.progress_file, settings)
    if any(state.keys() != settings.method.plugins.keys() for state in stored["plugins"]):
        raise of_another_run(folder.progress_file, "its plugins are not those of config.yaml")
    return stored


def _check_stamp(
    run_id: str | None, network: dict[str, Any], file: Path, folder: RunFolder, settings: Settings
) -> None:
    sides = (
        {key: without_folders(value) for key, value in one.items()} for one in (network, _network_settings(settings))
    )
    _refuse_changes(file, *sides)
    if folder.read_if_sound("provenance.json").get("run_id", run_id) != run_id:
        raise of_another_run(file, "its id is not that of provenance.json")


def _refuse_changes(file: Path, recorded: dict[str, Any], present: dict[str, Any]) -> None:
    if recorded and (changed := differences(recorded, present)):
        raise of_another_run(file, f"config.yaml differs in {'; '.join(changed)}")


def _network_settings(settings: Settings) -> dict[str, Any]:
    return with_roles(flatten(settings.plain()), IN_THE_NETWORK)


def _training_settings(settings: Settings) -> dict[str, Any]:
    return flatten(settings.model_dump(mode="json", include=STAMPED_SECTIONS))
