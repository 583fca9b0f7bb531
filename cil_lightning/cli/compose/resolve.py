"""Turns what Hydra composed into a run's settings, with everything implied written out."""

from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any, cast

from cil_lightning.cli.compose.backbone import fit_backbone
from cil_lightning.cli.compose.class_words import read_class_words
from cil_lightning.cli.compose.protocol import choose_split, follow_protocol
from cil_lightning.cli.compose.trainer_keys import drop_refused
from cil_lightning.common.errors import UserError, shortlist, suggest
from cil_lightning.config.keys import refuse_true_as_number, value_at
from cil_lightning.config.roles import WITHIN_A_PRESET, role_of
from cil_lightning.config.settings import TARGET, Settings

RUN_KEYS = ("output_dir", "resume", "extend", "first_task", "trust_code", "dry_run")
COMMAND_KEYS = (*RUN_KEYS, "adapt")


def resolve(
    composed: dict[str, Any], overridden: list[str], origin: dict[str, Any], inner: Sequence[str] = ()
) -> Settings:
    """`overridden` lists the keys set on the command line."""
    values = {key: value for key, value in composed.items() if key not in (*COMMAND_KEYS, "about")}
    for section in ("method", "dataset", "backbone", "head", "split", "memory", "train", "trainer", "logger"):
        if not isinstance(values.get(section), dict):
            raise UserError(f"'{section}' is a section. Choose it by {section}=<name>, or set one of its keys.")
    if stray := {"origin", "inherited"} & set(values):
        raise UserError(f"'{stray.pop()}' is filled in by the run itself and cannot be set.")
    preset = values.pop("preset", None) or {}
    sized = preset.get("by_memory", {}).get(values["memory"].get("size"))
    preset = _merged(preset, sized or {})
    _adjust_to_method(values, preset, [*overridden, *inner, *["split.order"] * ("class_order" in overridden)])
    removed = _leave_out_plugins(values["method"], overridden)
    overridden = [key for key in overridden if removed or key != "method.without"]  # An empty list changes nothing.
    _choose_budget(values["memory"], overridden)
    _fill_epochs(values["train"], overridden)
    choose_split(values, preset, overridden, origin.get("choices", {}).get("scenario", ""))
    follow_protocol(values, [*overridden, *inner])
    drop_refused(values["trainer"])
    _name_own_parts(values, overridden)
    _add_headline(values, overridden)
    _take_one_task(values, preset)
    read_class_words(values.get("text"))
    if "method" in overridden or not (composed.get("resume") or composed.get("extend")):  # A stored run has its own.
        _take_methods_backbone(values, preset, overridden)
    fit_backbone(values["backbone"], values["dataset"], overridden)
    # A published protocol's preprocessing stands above that of the backbone which it names.
    if not {"backbone", "backbone.name"} & set(overridden):
        own = preset.get("preprocessing", {})
        values["dataset"] |= {key: own[key] for key in own if f"dataset.{key}" not in overridden}
    for owner, key in ((values["dataset"], "root"), (values["split"], "lists"), (values, "cache_dir")):
        if owner.get(key) is not None:
            owner[key] = str(Path(str(owner[key])).expanduser().absolute())

    variant = f"{values['method']['name']} without {' and '.join(removed)}" if removed else values["method"]["name"]
    if figures := preset.get("published", {}).get(variant):
        chosen = {*RUN_KEYS, "method", "experiment", "method.without", *(f"~method.plugins.{name}" for name in removed)}
        chosen |= {"memory.size"} if sized else set()
        departures = [key for key in overridden if key not in chosen and role_of(key) not in WITHIN_A_PRESET]
        differences = [*preset.get("differences", ()), *figures.get("differences", ())]
        published = {"source": preset.get("source"), **figures, "differences": differences}
        origin = origin | {"published": published, "departures": departures}
    if (adapt := composed.get("adapt", "auto")) not in ("auto", True, False):
        raise UserError(f"adapt={adapt} is none of auto, true and false.")
    adapt = "experiment" not in {*overridden, *origin.get("choices", ())} if adapt == "auto" else adapt
    settings = Settings.parse(values | {"origin": origin | {"overridden": overridden, "adapt": adapt}})
    refuse_true_as_number(values, settings.plain())
    return settings


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Each method's entry among the changes takes the place of its own."""
    return base | {section: base.get(section, {}) | by_method for section, by_method in changes.items()}


def _leave_out_plugins(method: dict[str, Any], overridden: list[str]) -> list[str]:
    without = method.pop("without", None) or []
    without = [without] if isinstance(without, str) else without
    for name in without:
        if name not in method["plugins"]:
            raise UserError(f"method.without names '{name}', which is not a plugin. {suggest(name, method['plugins'])}")
        del method["plugins"][name]
    deleted = [key.split(".")[2] for key in overridden if key.startswith("~method.plugins.") and key.count(".") == 2]
    return sorted([*without, *deleted])


def _adjust_to_method(values: dict[str, Any], preset: dict[str, Any], overridden: list[str]) -> None:
    """A preset may set dotted keys for one method, or add one with a +. The user's own stand, as does a removal."""
    for key, value in preset.get("by_method", {}).get(values["method"]["name"], {}).items():
        adds, key = key.startswith("+"), key.removeprefix("+")
        *path, name = key.split(".")
        owner = reduce(lambda section, part: (section or {}).get(part), path, cast(Any, values))
        within = {one.split(".")[len(path) + 1] for one in overridden if one.lstrip("~").startswith(f"{key}.")}
        if within and isinstance(given := (owner or {}).get(name), dict):
            if value is None:
                raise UserError(f"The preset removes {key}, so its {shortlist(sorted(within))} would do nothing.")
            kept = {inner: one for inner, one in value.items() if inner not in within}
            owner[name] = kept | {inner: one for inner, one in given.items() if inner in within}
        elif owner is not None and (name in owner) != adds:
            if key not in overridden:
                owner[name] = value
        elif not any(one.lstrip("~").split(".")[0] == key.split(".")[0] for one in overridden if one != "method"):
            cure = "Leave out its +" if adds and owner else "Check its spelling, or add it with a +"
            raise UserError(f"The preset cannot set {key} for {values['method']['name']}. {cure}.")


def _name_own_parts(values: dict[str, Any], overridden: list[str]) -> None:
    for section, key in {"backbone": "kind", "head": "kind", "split": "kind", "dataset": "format"}.items():
        if TARGET in values[section]:
            values[section][key] = "custom"
    if isinstance(values["train"].get("optimizer"), dict) and "train.first.optimizer" not in overridden:
        values["train"]["first"]["optimizer"] = None
        for key in (key for key in ("momentum", "eps") if f"train.{key}" in overridden):
            raise UserError(f"train.{key} is for the built-in optimisers. Give yours +train.optimizer.{key}.")
    if TARGET in values["logger"]:
        raise UserError("A logger of your own goes beside the chosen one. Write +loggers.NAME._target_=module.Class.")


def _add_headline(values: dict[str, Any], overridden: list[str]) -> None:
    """Add the classifier that `headline` names. One that is set to null stays out, unless only a file did that."""
    name, classifiers = values.get("headline"), values.get("classifiers")
    if not (isinstance(name, str) and isinstance(classifiers, dict)) or {
        f"classifiers.{name}",
        f"~classifiers.{name}",
    } & set(overridden):
        return
    if name not in classifiers or (classifiers[name] is None and "headline" in overridden):
        classifiers[name] = {}


def _take_one_task(values: dict[str, Any], preset: dict[str, Any]) -> None:
    """Where tasks change nothing, cutting a user's classes into some would only show forgetting that never was."""
    split = values["split"]
    if not preset.get("one_task") or values["dataset"].get("benchmark") or value_at(values, "protocol.task_labels"):
        return
    if all(split.get(key) is None for key in ("base", "increment", "max_tasks", "shots", "first_shots", "lists")):
        values["split"] = split | {"base": "all"}


def _take_methods_backbone(values: dict[str, Any], preset: dict[str, Any], overridden: list[str]) -> None:
    """A method may need a pretrained backbone, or one model of a kind. Hydra alone would let the data set's win."""
    preferred, backbone = preset.get("backbone"), values["backbone"]
    if not preferred or "experiment" in overridden:
        return
    if {"backbone", "backbone.kind"} & set(overridden) or backbone["kind"] in ("timm", "hf", "custom"):
        # A user who names only the kind leaves the model to the method.
        applies = "backbone" in overridden and backbone["kind"] == preferred["kind"] and not backbone["weights"]
    else:
        applies = preset.get("downloads", True)
    if applies:
        backbone |= {key: preferred[key] for key in preferred if f"backbone.{key}" not in overridden}


def _choose_budget(memory: dict[str, Any], overridden: list[str]) -> None:
    asked = [key for key in ("size", "per_class") if f"memory.{key}" in overridden and memory.get(key) is not None]
    if len(asked) == 2:
        raise UserError("memory.size and memory.per_class are both set. Give a total or a number for each class.")
    if asked == ["size"]:
        memory["per_class"] = None
    elif memory.get("per_class") is not None:
        memory["size"] = None


def _fill_epochs(train: dict[str, Any], overridden: list[str]) -> None:
    paper = {
        "epochs": train["paper_epochs"],
        "first_epochs": train["first"].get("paper_epochs") or train["paper_epochs"],
    }
    epochs_given = {"train.epochs", "train.first_epochs"} & set(overridden)
    if "train.steps" not in overridden and epochs_given:
        train["steps"] = None  # A preset's give way.
    elif train.get("steps") and epochs_given:
        raise UserError("train.steps takes the place of the epochs. Give one of them.")
    elif train.get("steps"):  # The paper's epochs then only place the drops and the later stages.
        train |= {key: paper[key] for key in paper if train.get(key) or "train.steps" in overridden}
    if train.get("first_epochs") is None:
        train["first_epochs"] = paper["first_epochs"] if train.get("epochs") is None else train["epochs"]
    if train.get("epochs") is None:
        train["epochs"] = paper["epochs"]
