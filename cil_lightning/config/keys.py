"""Dotted keys of a configuration."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from functools import reduce
from typing import Any

from cil_lightning.common.errors import UserError


def flatten(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in values.items():
        if isinstance(value, Mapping) and value:
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def unflatten(flat: Mapping[str, Any]) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    for key, value in deepcopy(dict(flat)).items():
        *path, name = key.split(".")
        reduce(lambda section, part: section.setdefault(part, {}), path, nested).setdefault(name, value)
    return nested


def value_at(values: Any, key: str) -> Any:
    """The value under a dotted key, or None if there is none. The empty key gives the whole."""
    for part in filter(None, key.split(".")):
        values = values.get(part) if isinstance(values, dict) else None
    return values


def under(key: str, sections: Iterable[str]) -> bool:
    return f"{key}.".startswith(tuple(f"{section}." for section in sections))


def refuse_true_as_number(written: Mapping[str, Any], read: Mapping[str, Any]) -> None:
    """Refuse `true` for a key that takes a number. It would count as 1, which is seldom what "on" means."""
    values = flatten(read)
    for key, value in flatten(written).items():
        if value is True and type(values.get(key)) in (int, float):
            raise UserError(f"{key} takes a number, not true. Give the number.")


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """`key (old there, new here)` for each key of two flat mappings whose values differ."""
    return [
        f"{key} ({old.get(key, 'absent')} there, {new.get(key, 'absent')} here)"
        for key in sorted(old.keys() | new.keys())
        if old.get(key, "absent") != new.get(key, "absent")
    ]


def without_secret(override: str) -> str:
    """Hide the value of a logger's or callback's argument behind ???, which Hydra asks to be filled in."""
    key, given, _ = override.partition("=")
    secret = given and under(key.lstrip("+"), ("loggers", "callbacks")) and not key.endswith("._target_")
    return f"{key}=???" if secret else override
