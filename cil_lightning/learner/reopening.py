"""Rebuilds a stored run's network for prediction, importing its code only if the user trusts it."""

from pathlib import Path
from typing import Any

from cil_lightning.common.errors import NotTheSameNetwork, UserError, shortlist
from cil_lightning.common.seeds import streams_kept
from cil_lightning.config.settings import Settings, targets_in
from cil_lightning.learner.build import build_learner
from cil_lightning.learner.learner import Learner
from cil_lightning.learner.snapshots import restore
from cil_lightning.ops.process_group import ProcessGroup
from cil_lightning.store.checkpoint_checks import load_for_prediction
from cil_lightning.store.model_files import read_model, settings_in
from cil_lightning.store.run_folder import RunFolder

ADVICE = "If you trust it, add --trust-code, or trust_code=True in Python."


def open_model(path: Path, unfinished: bool) -> tuple[Settings, dict[str, Any]]:
    """The settings and the stored model of a run's folder, or of a model.pt under any name."""
    folder = RunFolder(path.parent if path.is_file() else path)
    if path.is_file() or (folder.model_file.exists() and not folder.config_file.exists()):
        settings = settings_in(stored := read_model(path if path.is_file() else folder.model_file))
    else:
        settings = folder.read_settings()
        if not folder.model_file.exists():
            raise UserError(
                f"{folder.path} has no {folder.model_file.name}: it has not finished a task. Resume it first."
            )
        stored = load_for_prediction(folder, settings)
    if not (stored["finished"] or unfinished):
        raise UserError(
            f"{path} has not finished, and its model is that of task {stored['tasks_done']}, which knows "
            f"{len(stored['class_names'])} classes. Finish the run with resume=. To use that model all the same, add "
            "--unfinished, or unfinished=True in Python."
        )
    return settings, stored


def open_task(path: Path, task: int) -> tuple[Settings, dict[str, Any]]:
    """As `open_model`, as of the end of that task, counted from 1."""
    settings, latest = open_model(path, unfinished=True)
    if task not in range(1, latest["tasks_done"] + 1):
        raise UserError(f"There is no task {task}. {path} has learned tasks 1 to {latest['tasks_done']}.")
    if task == latest["tasks_done"]:
        return settings, latest
    if not (file := RunFolder(path.parent if path.is_file() else path).task_file(task)).exists():
        cure = "Ask the run that it extends." if task <= settings.inherited_tasks else "Train with keep_tasks=true."
        raise UserError(f"{path} has not kept its model of task {task}. {cure}")
    if (stored := read_model(file))["run_id"] != latest["run_id"] or stored["tasks_done"] != task:
        raise UserError(f"{file} belongs to another run or task. Put the run's own back.")
    return settings, stored


def reopen(settings: Settings, stored: dict[str, Any], classifier: str, trust_code: bool) -> Learner:
    """Untrusted plugins are left out. Most only shape the training, and the probes show whether these did."""
    needed = list(targets_in([settings.backbone.options, settings.head.options, settings.classifiers[classifier]]))
    if needed and not trust_code:
        raise UserError(f"The run's network needs code that it names: {shortlist(needed)}. {ADVICE}")
    left_out = {} if trust_code else {name: one for name, one in settings.method.plugins.items() if "_target_" in one}
    plugins, state = shortlist(targets_in(left_out)), stored["learner"]
    try:
        with streams_kept():
            learner = build_learner(settings, ProcessGroup(), [classifier], trust_code)
            restore(learner, state, stored["task_sizes"], stored["tasks_done"])
    except NotTheSameNetwork as error:
        if not left_out:
            raise
        raise UserError(
            f"The run's network needs code that it names: without {plugins}, {error.sign}. {ADVICE}"
        ) from None
    if not state["probes"] and any(state["plugins"][name]["tensors"] for name in left_out):
        raise UserError(
            f"The run's network may need code that it names: {plugins} holds weights, and the run is too old to show "
            f"whether they take part in its answers. {ADVICE}"
        )
    return learner
