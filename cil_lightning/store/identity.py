"""All that two runs must share to be averaged, as flat settings: what was asked for, and what then happened."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from cil_lightning.common.files import digest
from cil_lightning.config.keys import flatten
from cil_lightning.config.roles import IN_A_ROW, with_roles
from cil_lightning.store.upgrade import upgrade_flat, with_later_options

# A fact that an early run did not record. It is taken to be that of the other runs, if they agree.
UNRECORDED = "unrecorded"
MOST_CLASSES_NAMED = 6


def experiment(config: dict[str, Any], provenance: dict[str, Any], class_names: list[str]) -> dict[str, Any]:
    config = with_later_options(config)
    settings = with_roles(flat := flatten(config), IN_A_ROW)
    if flat.get("confidence.calibration") != "held_out":  # Only this kind changes what a run learns.
        settings.pop("confidence.held_out", None)
    settings.pop("callbacks", None)  # The key stands alone only if there are none.
    resumed = provenance.get("resumed")
    sessions = [
        flatten(one) for one in (provenance, *(resumed if isinstance(resumed, list) else ())) if isinstance(one, dict)
    ]

    def happened(key: str, otherwise: Any) -> Any:
        return _in_turn(session.get(key, otherwise) for session in sessions)

    if asked := flat.get("trainer.devices"):
        settings["trainer.devices"] = happened("hardware.processes", len(asked) if isinstance(asked, list) else asked)
    if "trainer.precision" in settings:
        spelled = {"auto": UNRECORDED, "32": "32-true", "bf16": "bf16-mixed", "16": "16-mixed"}
        asked = str(settings["trainer.precision"])
        settings["trainer.precision"] = happened("precision", spelled.get(asked, asked))
    for plugin in {key.split(".")[2] for key in settings if key.startswith("method.plugins.")}:
        # A user's own code, unlike ours, is likely to have changed unseen.
        unknown = "unknown" if f"method.plugins.{plugin}._target_" in settings else UNRECORDED
        settings[f"method.plugins.{plugin}.(code)"] = happened(f"plugin_code.{plugin}", unknown)
    for part in {key.partition(".")[2] for session in sessions for key in session if key.startswith("part_code.")}:
        settings[f"{part}.(code)"] = happened(f"part_code.{part}", "unknown")
    return settings | {"classes": _class_set(class_names)} | _parent(config, provenance, settings)


def fill_unrecorded(runs: list[dict[str, Any]]) -> None:
    for key in {key for settings in runs for key, value in settings.items() if value == UNRECORDED}:
        known = {str(settings[key]) for settings in runs if settings.get(key, UNRECORDED) != UNRECORDED}
        for settings in runs if len(known) == 1 else ():
            if settings.get(key) == UNRECORDED:
                settings[key] = next(iter(known))


def _in_turn(values: Iterable[Any]) -> Any:
    """One value, or those of the sessions, as in "1 then 2"."""
    values = list(values)
    changes = [value for value, _ in groupby(value for value in values if value != UNRECORDED)] or values[:1]
    return changes[0] if len(changes) == 1 else " then ".join(map(str, changes))


def _class_set(names: list[str]) -> str:
    names = sorted(names)
    if len(names) <= MOST_CLASSES_NAMED and not any("," in name for name in names):
        return ",".join(names)
    return f"{','.join(names[:3])},...({digest(names)[:6]})"


def _parent(config: dict[str, Any], provenance: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """Parents that differ only in their seed count as the same."""
    if not config.get("inherited"):
        return {}
    parent = provenance.get("parent")
    if isinstance(parent, dict) and isinstance(parent.get("settings"), dict):
        return {f"parent.{key}": value for key, value in upgrade_flat(parent["settings"], own).items()}
    named = re.search(r"'extend=(.*?)'( |$)| extend=(\S+)", str(provenance.get("command")))
    return {"parent": (named[1] or named[3]) if named else str(provenance.get("run_id"))}
