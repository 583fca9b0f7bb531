"""Settings for going on with a stored run, or extending it. A stored run is data: nothing in it is interpolated."""

from collections.abc import Collection, Iterator
from typing import Any

from cil_lightning.cli.compose.arguments import GROUPS
from cil_lightning.cli.compose.resolve import COMMAND_KEYS
from cil_lightning.cli.compose.trainer_keys import REFUSED
from cil_lightning.common.errors import UserError
from cil_lightning.config.keys import differences, under, value_at
from cil_lightning.config.roles import FREE_TO_EXTEND, FREE_TO_RESUME, RATE_FACTORS, KeyRole, dataset_keys, role_of
from cil_lightning.config.settings import Settings
from cil_lightning.store.lineage import inheritance
from cil_lightning.store.run_folder import RunFolder
from cil_lightning.store.trust import distrusted

# What an extension takes from its parent, whatever the new data set's own defaults are.
KEPT = dataset_keys(KeyRole.PREPROCESSING, KeyRole.DECODING)
GIVEN_WHOLE = (
    *("loggers.", "callbacks.", "metrics.", "memory.selection.", "train.optimizer.", "train.scheduler."),
    "text.classes.",
)
BUDGETS = ("memory.size", "memory.per_class")
# The multipliers that a parent chose itself to suit each of these keys.
OUTDATES = {"train.lr": RATE_FACTORS, "train.optimizer": ("train.head_rate",)}


def resumed_settings(folder: RunFolder, asked: Settings, trusted: bool) -> Settings:
    stored = _read(folder, asked, trusted)
    values = _merge(stored, asked, FREE_TO_RESUME, f"{folder.path} goes on with its saved configuration")
    values["dataset"]["download"] = _asks_to_download(asked)
    values["origin"]["shared_first_tasks"] = None
    values["origin"]["code_dirs"] = [*asked.origin.code_dirs, *stored.origin.code_dirs]
    return Settings.parse(values)


def extended_settings(parent: RunFolder, asked: Settings, trusted: bool) -> Settings:
    stored, overridden = _read(parent, asked, trusted), asked.origin.overridden
    history = inheritance(parent, stored)
    if stored.split.validation or asked.split.validation:
        raise UserError("extend= does not combine with split.validation: old and new figures would not compare.")
    has_images = bool({"dataset", "dataset.root", "experiment"} & set(overridden))
    if not (has_images or asked.dataset.named_classes):
        raise UserError("extend= needs the new classes, such as dataset=custom dataset.root=<folder>.")
    reason = f"An extension keeps the method, network and preprocessing of {parent.path}"
    values = _merge(stored, asked, FREE_TO_EXTEND, reason)
    if stored.trainer.fast_dev_run and not asked.trainer.fast_dev_run:
        raise UserError(
            f"{parent.path} is a trial run, by trainer.fast_dev_run. Extend it with that too, or not at all."
        )
    if "dataset" in overridden or "experiment" in overridden:
        kept = {key: values["dataset"][key] for key in (*KEPT, "augment", "near_copies")}
        values["dataset"] = asked.plain()["dataset"] | kept
    else:
        values["dataset"]["download"] = _asks_to_download(asked)
    if stored.origin.adapt:
        outdated = {factor for key in overridden for factor in OUTDATES.get(key, ())}
        for key in outdated.difference(overridden, stored.origin.overridden):
            values["train"][key.removeprefix("train.")] = 1
    values["dataset"] |= asked.dataset.model_dump(include={"layout_version", "new_classes", "named_classes"})
    values["dataset"] |= {} if has_images else {"root": None}
    values["split"] = dict.fromkeys(("base", "increment", "order", "max_tasks", "shots"))
    values["split"] |= {key: value for key, value in asked.split if f"split.{key}" in overridden}
    values["split"]["validation"] = 0
    if "logger" not in overridden:
        values["logger"] = asked.plain()["logger"]
    code_dirs = [*asked.origin.code_dirs, *stored.origin.code_dirs]
    # A multiplier that the user gave stays theirs in every later extension.
    given = [*overridden, *(key for key in RATE_FACTORS if key in stored.origin.overridden and key not in overridden)]
    values["origin"] = {"choices": stored.origin.choices, "overridden": given, "code_dirs": code_dirs}
    values["origin"]["adapt"] = stored.origin.adapt
    values["origin"]["choices"] |= {"dataset": values["dataset"]["name"]}

    values["confidence"]["calibration"] = _calibration(parent, stored, values["confidence"]["calibration"])
    settings = Settings.parse(values | {"inherited": history})
    if not (settings.is_class_incremental and asked.is_class_incremental):
        raise UserError("An extension is class-incremental. Drop the scenario, or start a new run.")
    if 0 in (stored.memory.size, stored.memory.per_class) and settings.memory.quota(1):
        raise UserError(f"{parent.path} kept no exemplars, so a memory would lack its classes. Drop the budget.")
    return settings


def _calibration(parent: RunFolder, stored: Settings, asked: str) -> str:
    if asked not in ("auto", "none", before := stored.confidence.calibration):
        raise UserError(
            f"{parent.path} has confidence.calibration={before}, so it kept nothing of its classes for {asked}. "
            "Drop that key, or start a new run."
        )
    return before if asked == "auto" else asked


def _asks_to_download(asked: Settings) -> bool:
    """A run from someone else must not make this machine fetch an address of their choosing."""
    return asked.dataset.download and bool({"dataset.download", "dataset.url"} & set(asked.origin.overridden))


def _read(folder: RunFolder, asked: Settings, trusted: bool) -> Settings:
    stored = folder.read_settings()
    if "adapt" in asked.origin.overridden and asked.origin.adapt != stored.origin.adapt:
        raise UserError(
            f"adapt= acts only as a run starts, and {folder.path} keeps its settings. Set the keys themselves."
        )
    if (targets := stored.targets) and not trusted:
        raise UserError(
            f"{folder.path} names code to import: {', '.join(targets)}. If you trust it, add trust_code=true."
        )
    return stored if trusted else distrusted(folder, stored, asked.origin.overridden)


def _merge(stored: Settings, asked: Settings, free: Collection[KeyRole], reason: str) -> dict[str, Any]:
    """The stored values, with the command's keys whose roles are `free`. Its other keys must agree with them."""
    keys = list(_keys_given(asked))
    _refuse_changes(stored, asked, [key for key in keys if role_of(key) not in free], reason)
    values, wanted = stored.plain(), asked.plain()
    # A group's file would bring its defaults, and only the logger's are meant to replace the run's.
    for key in (key for key in keys if role_of(key) in free and (key not in GROUPS or key == "logger")):
        section, _, name = key.rpartition(".")
        value_at(values, section)[name] = value_at(wanted, key)
    return values


def _keys_given(asked: Settings) -> Iterator[str]:
    """The stored keys that the command's overrides bear on."""
    for key in (key.removeprefix("~") for key in asked.origin.overridden):
        if key == "method.without":
            yield "method.plugins"
        elif key in BUDGETS:  # A new budget also clears the other kind.
            yield from BUDGETS
        elif key.startswith(GIVEN_WHOLE):
            yield ".".join(key.split(".")[:2])
        elif key not in (*COMMAND_KEYS, *(f"trainer.{name}" for name in REFUSED)):
            yield key


def _refuse_changes(stored: Settings, asked: Settings, keys: list[str], reason: str) -> None:
    if stored.memory.size is None and stored.memory.per_class is None:  # No memory key applies to this method.
        keys = [key for key in keys if not under(key, ["memory"])]
    if not keys:
        return
    from cil_lightning.learner.build import with_default_options

    before, after = (
        {key: one.origin.choices.get(key) if key in GROUPS else value_at(one.plain(), key) for key in keys}
        for one in (stored, with_default_options(asked))
    )
    if changed := differences(before, after):
        raise UserError(f"{reason}, but the command changes {'; '.join(changed)}. Drop that, or start a new run.")
