"""The command line before Hydra reads it, and Hydra's complaints about it afterwards."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from cil_lightning.cli.sweeps.search import with_seeds_averaged
from cil_lightning.common.errors import UserError, suggest
from cil_lightning.config.files import CONF
from cil_lightning.config.keys import flatten

GROUPS = ("method", "dataset", "scenario", "backbone", "trainer", "logger", "experiment", "class_order")
PATH_KEYS = (
    *("dataset.root", "output_dir", "resume", "extend", "first_task", "cache_dir"),
    *("backbone.name", "backbone.weights", "split.lists", "hydra.run.dir", "hydra.sweep.dir"),
)


def prepare(arguments: list[str]) -> list[str]:
    """Let flags stand anywhere and paths hold any character, and make output_dir the folder of a sweep."""
    flags: list[str] = []
    overrides: list[str] = []
    for argument in arguments:
        takes_value = flags and flags[-1] in ("--config-dir", "-cd", "--config-path", "-cp")
        is_override = ("=" in argument or argument.startswith("~")) and not argument.startswith("-") and not takes_value
        (overrides if is_override else flags).append(argument)
    sweeping = bool({"-m", "--multirun"} & set(flags)) or "hydra.mode=MULTIRUN" in overrides
    prepared: list[str] = []
    for override in with_seeds_averaged(overrides) if sweeping else overrides:
        key, _, value = override.partition("=")
        if paths := _paths_in(key, value, sweeping):
            key = "hydra.sweep.dir" if sweeping and key == "output_dir" and len(paths) == 1 else key
            override = f"{key}={','.join(as_text(os.path.expanduser(path)) for path in paths)}"
        if key in ("output_dir", "resume") and value != "null" and not sweeping:
            prepared.insert(0, "hydra.run.dir=.")  # or Hydra would leave an empty folder of its own
        prepared.append(override)
    keys = {override.partition("=")[0].lstrip("+") for override in prepared}
    if "dataset._target_" in keys and not keys & {"dataset", "experiment", "resume"}:
        prepared.insert(0, "dataset=custom")  # or it would get the size and the split of the digits
    return [*flags, *dict.fromkeys(prepared)]


def _paths_in(key: str, value: str, sweeping: bool) -> list[str]:
    """What must be quoted: the value of a key for paths, and in any key a path that Hydra cannot read."""
    if value in ("", "null") or value[0] in "'\"":
        return []
    exists = os.path.exists(os.path.expanduser(value))
    paths = value.split(",") if sweeping and not exists else [value]
    if key.lstrip("+") in PATH_KEYS and len(paths) == 1 and "${" not in value:
        return [str(Path(value))]
    try:
        misread = OverridesParser.create().parse_overrides([f"key={value}"])[0].is_sweep_override() and exists
    except HydraException:
        misread = exists or (value[0] not in "[{" and all("/" in path or os.path.exists(path) for path in paths))
    return paths if misread else []


def as_text(path: str) -> str:
    """Quoted only where Hydra would misread it, so that a run's recorded command stays readable."""
    if re.fullmatch(r"[\w./-]+", path, re.ASCII) and OverridesParser.create().parse_rule(path, "primitive") == path:
        return path
    return QuotedString(path, Quote.single).with_quotes()


def override_keys(overrides: list[str]) -> list[str]:
    """The keys that were set, with `~` before those that were deleted."""
    parsed = OverridesParser.create().parse_overrides(overrides)
    return ["~" * override.is_delete() + override.key_or_group for override in parsed]


def listed_choices(overrides: list[str]) -> dict[str, str]:
    """The groups that are given a list of files, which Hydra leaves out of its choices."""
    parsed = OverridesParser.create().parse_overrides(overrides)
    lists = {one.key_or_group: one.value() for one in parsed if one.key_or_group in GROUPS}
    return {group: ",".join(map(str, names)) for group, names in lists.items() if isinstance(names, list)}


def inner_keys(overrides: list[str]) -> list[str]:
    """The dotted keys within values such as `train={lr:0.1}`."""
    parsed = OverridesParser.create().parse_overrides(overrides)
    return [key for one in parsed if isinstance(one.value(), dict) for key in flatten({one.key_or_group: one.value()})]


@contextmanager
def explained(arguments: list[str]) -> Iterator[None]:
    """Hydra's errors become ours."""
    try:
        yield
    except HydraException as error:
        raise UserError(_explain(error, arguments)) from None
    except OmegaConfBaseException as error:
        raise UserError(" ".join(str(error).split())) from None


def _explain(error: HydraException, arguments: list[str]) -> str:
    text = str(error).strip()
    if isinstance(error, MissingConfigException) and error.missing_cfg_file and error.options:
        group, _, name = error.missing_cfg_file.rpartition("/")
        spelled = name.lower().replace("+", "p")  # As a paper's name becomes a file's.
        return f"There is no {group} '{name}'. {suggest(spelled, error.options)}"
    if found := re.match(r"Could not (?:override|delete from config\.) '([^']+)'", text):
        if found[1].endswith("._target_") or found[1].startswith(("callbacks.", "loggers.", "metrics.")):
            return f"There is no key '{found[1]}' yet. To add it, write +{found[1]}=..."
        message = f"There is no key '{found[1]}' here. {suggest(found[1], _known_keys(arguments, found[1]))}"
        if text.startswith("Could not override") and found[1].startswith(
            ("method.plugins.", "classifiers.", "head.", "split.")
        ):
            message += f" A part or a setting that the chosen files leave out takes a plus: +{found[1]}=..."
        return message
    if found := re.match(r"Ambiguous value for argument '(.+)'", text):
        return f"'{found[1]}' gives several values. Add -m to sweep over them, or use [brackets] for a list."
    if isinstance(error, OverrideParseException):
        return f"'{error.override}' is not a valid key=value. Put a value with special characters in inner quotes."
    return " ".join([*text.splitlines()[:3], *str(error.__cause__ or "").splitlines()[:1]])


def _known_keys(arguments: list[str], unknown: str) -> set[str]:
    defaults = [one for one in OmegaConf.load(CONF / "config.yaml").defaults if not isinstance(one, str)]
    chosen = {group: name for one in defaults for group, name in one.items() if group in GROUPS and name}
    chosen |= {key: value for key, _, value in (argument.partition("=") for argument in arguments) if key in GROUPS}
    keys = {*GROUPS, *_keys_of(CONF / "config.yaml")}
    for group, names in chosen.items():
        for name in names.split(","):
            prefix = f"{group}." if group in ("trainer", "logger", "backbone") else ""
            keys |= {prefix + key for key in _keys_of(CONF / group / f"{name}.yaml")}
    return {"train.epochs"} if unknown.endswith("max_epochs") else keys - {unknown, "defaults"}


def _keys_of(file: Path) -> set[str]:
    values = OmegaConf.to_container(OmegaConf.load(file)) if file.is_file() else {}
    keys = flatten(values)  # type: ignore[arg-type]
    return {key.rsplit(".", depth)[0] for key in keys for depth in range(key.count(".") + 1)}
