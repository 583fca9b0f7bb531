"""All that two runs must share to be averaged, as flat settings: what was asked for, and what then happened."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from cil_lightning.common.files import digest
from cil_lightning.config.keys import flatten, value_at
from cil_lightning.config.roles import IN_A_ROW, with_roles

# A fact that a run did not record. It is taken to be that of the other runs, if they agree.
UNRECORDED = "unrecorded"
MOST_CLASSES_NAMED = 6


def row_settings(config: dict[str, Any], provenance: dict[str, Any], class_names: list[str]) -> dict[str, Any]:
    settings = with_roles(flat := flatten(config), IN_A_ROW)
    if flat.get("confidence.calibration") != "held_out":  # Only this kind changes what a run learns.
        settings.pop("confidence.held_out", None)
    settings.pop("callbacks", None)  # The key stands alone only if there are none.
    resumed = provenance.get("resumed")
    sessions = [
        flatten(one) for one in (provenance, *(resumed if isinstance(resumed, list) else ())) if isinstance(one, dict)
    ]

    def happened(key: str, otherwise: Any) -> Any:
        return _in_turn(session.get(key) or otherwise for session in sessions)

    if asked := flat.get("trainer.devices"):
        settings["trainer.devices"] = happened("hardware.processes", len(asked) if isinstance(asked, list) else asked)
    if "trainer.precision" in settings:
        asked = settings["trainer.precision"]
        settings["trainer.precision"] = happened("precision", UNRECORDED if asked == "auto" else asked)
    for plugin in {key.split(".")[2] for key in settings if key.startswith("method.plugins.")}:
        settings.pop(f"method.plugins.{plugin}", None)  # The key stands alone only if it has no options.
        settings[f"method.plugins.{plugin}.(code)"] = happened(f"plugin_code.{plugin}", "unknown")
    for part in {key.partition(".")[2] for session in sessions for key in session if key.startswith("part_code.")}:
        settings[f"{part}.(code)"] = happened(f"part_code.{part}", "unknown")
    # Parents that differ only in their seed count as the same.
    parent = flatten({"parent": value_at(provenance, "parent.settings")}) if config.get("inherited") else {}
    settings |= {"classes": _class_set(class_names)} | parent
    for key in [key for key, value in settings.items() if key.endswith("backbone.revision") and value is None]:
        section = key.removesuffix("revision")
        if settings.get(f"{section}pretrained") and not settings.get(f"{section}weights"):
            settings[key] = UNRECORDED
    return settings


def fill_unrecorded(runs: list[dict[str, Any]]) -> None:
    """Give each unrecorded fact the value that the other runs on the same model have, if they agree."""
    for key in {key for settings in runs for key, value in settings.items() if value == UNRECORDED}:
        known = defaultdict(set)
        for settings in (one for one in runs if one.get(key) not in (None, UNRECORDED)):
            known[str(settings.get("backbone.name"))].add(str(settings[key]))
        for settings in (one for one in runs if one.get(key) == UNRECORDED):
            if len(values := known[str(settings.get("backbone.name"))]) == 1:
                (settings[key],) = values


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
