"""Fits the defaults to the chosen scenarios, and refuses what the user has set against them."""

from typing import Any

from cil_lightning.common.errors import UserError
from cil_lightning.config.files import CONF, read_conf
from cil_lightning.config.keys import value_at
from cil_lightning.config.settings import TARGET, Protocol

# Each would tell the first task, or a task's start, from the rest of the stream.
WITHOUT_BOUNDARIES = {"train.warmup": 0, "train.head_rate": 1, "train.carry_state": True, "train.scheduler": None}


def choose_split(values: dict[str, Any], preset: dict[str, Any], overridden: list[str], scenarios: str) -> None:
    files = [name for name in scenarios.split(",") if (CONF / "scenario" / f"{name}.yaml").exists()]
    if len(cutting := [name for name in files if value_at(read_conf(f"scenario/{name}"), "split.kind")]) > 1:
        raise UserError(f"The scenarios {' and '.join(cutting)} each cut the tasks in their own way. Choose one.")
    dataset, split = values["dataset"], values["split"]
    given = preset.get("has_domains") or any(dataset.get(key) for key in ("domains", "domain_column", TARGET))
    if split.get("kind") == "domains" and dataset.get("benchmark") and not (given or "split.kind" in overridden):
        split["kind"] = "shared"


def follow_protocol(values: dict[str, Any], overridden: list[str]) -> None:
    """The epochs have been filled in."""
    train, protocol = values["train"], values.get("protocol")
    if not isinstance(protocol, dict):
        return
    if protocol.get("single_pass") is not True:
        protocol["anytime_tests"] = Protocol().anytime_tests  # It has no effect, and would split a report's row.
        return
    once: dict[str, Any] = {f"train.{key}": int(train[key] != 0) for key in ("epochs", "first_epochs")}
    once["train.steps"] = None
    if values["memory"].get("selection") == "herding":  # It takes a pass for the features.
        once["memory.selection"] = "random"
    _set(values, once, overridden, "a single pass")
    if protocol.get("boundaries") is False:
        alike = {f"train.first.{key}": None for key in train["first"]} | {"train.first_epochs": train["epochs"]}
        _set(values, WITHOUT_BOUNDARIES | alike, overridden, "a stream without boundaries")


def _set(values: dict[str, Any], wanted: dict[str, Any], overridden: list[str], protocol: str) -> None:
    for key, value in wanted.items():
        section, _, name = key.rpartition(".")
        given = any(one == key or one.startswith(f"{key}.") for one in overridden)
        if given and value_at(values, key) != value:
            raise UserError(f"{key}={value_at(values, key)} does not fit {protocol}. Drop that key.")
        value_at(values, section)[name] = value
