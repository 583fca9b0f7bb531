"""Settings for going on with a stored run, or extending it. A stored run is data: nothing in it is interpolated."""

from typing import Any

from cil_lightning.cli.compose.arguments import GROUPS
from cil_lightning.cli.compose.resolve import COMMAND_KEYS
from cil_lightning.cli.compose.trainer_keys import REFUSED
from cil_lightning.common.errors import UserError
from cil_lightning.config.keys import DECODING, HARDWARE, OPERATIONAL, PREPROCESSING, RATE_FACTORS, differences, under
from cil_lightning.config.settings import Settings
from cil_lightning.store.lineage import inheritance
from cil_lightning.store.run_folder import RunFolder
from cil_lightning.store.trust import distrusted

# What an extension takes from its parent, whatever the new data set's own defaults are.
KEPT = (*PREPROCESSING, *DECODING)
BUDGETS = ("memory.size", "memory.per_class")
# The multipliers that a parent chose itself to suit each of these keys.
OUTDATES = {"train.lr": RATE_FACTORS, "train.optimizer": ("train.head_rate",)}
FREE_TO_RESUME = (*OPERATIONAL, *HARDWARE, "dataset.format", "dataset.layout", "dataset.skip_unplaced")
FREE_TO_EXTEND = (*OPERATIONAL, "trainer", "train", "seed", "split", "memory", "dataset", "callbacks", "confidence")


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
    if not {"dataset", "dataset.root", "experiment"} & set(overridden):
        raise UserError("extend= needs the new classes, such as dataset=custom dataset.root=<folder>.")
    fixed = [f"dataset.{key}" for key in KEPT]
    reason = f"An extension keeps the method, network and preprocessing of {parent.path}"
    values = _merge(stored, asked, FREE_TO_EXTEND, reason, fixed)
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
    values["dataset"] |= {"layout_version": asked.dataset.layout_version, "new_classes": asked.dataset.new_classes}
    values["split"] = {
        key: getattr(asked.split, key) if f"split.{key}" in overridden else None for key in values["split"]
    }
    values["split"]["validation"] = 0
    if "logger" not in overridden:
        values["logger"] = asked.plain()["logger"]
    code_dirs = [*asked.origin.code_dirs, *stored.origin.code_dirs]
    values["origin"] = {"choices": stored.origin.choices, "overridden": overridden, "code_dirs": code_dirs}
    values["origin"]["adapt"] = stored.origin.adapt
    values["origin"]["choices"] |= {"dataset": values["dataset"]["name"]}

    values["confidence"]["calibration"] = _calibration(parent, stored, values["confidence"]["calibration"])
    settings = Settings.parse(values | {"inherited": history})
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


def _merge(
    stored: Settings, asked: Settings, free: tuple[str, ...], reason: str, fixed: list[str] | None = None
) -> dict[str, Any]:
    """The stored values with the command line's free keys. Its other keys must agree with the stored ones."""
    values, wanted, before, after = stored.plain(), asked.plain(), {}, {}
    for key in (key.removeprefix("~") for key in asked.origin.overridden if key not in COMMAND_KEYS):
        key = "method.plugins" if key == "method.without" else key
        if key.startswith(("loggers.", "callbacks.", "memory.selection.")):
            key = ".".join(key.split(".")[:2])  # A part is given whole.
        elif key.startswith("logger.") and "logger" in wanted["loggers"]:
            key = "loggers.logger"
        if key in GROUPS and key != "logger":
            if not under(key, free):
                before[key], after[key] = stored.origin.choices.get(key), asked.origin.choices.get(key)
        elif under(key, free) and not under(key, fixed or []):
            # A new budget also clears the other kind of budget.
            for changed_key in BUDGETS if key in BUDGETS else [key]:
                section, _, name = changed_key.rpartition(".")
                if changed_key.removeprefix("trainer.") not in REFUSED or section != "trainer":
                    _find(values, section)[name] = _find(wanted, changed_key)
        elif not (under(key, ["memory"]) and stored.memory.size is None and stored.memory.per_class is None):
            before[key], after[key] = _find(values, key), _find(wanted, key)
    if changed := differences(before, after):
        raise UserError(f"{reason}, but the command changes {'; '.join(changed)}. Drop that, or start a new run.")
    return values


def _find(values: Any, key: str) -> Any:
    for part in filter(None, key.split(".")):
        values = values.get(part) if isinstance(values, dict) else None
    return values
