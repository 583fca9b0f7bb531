"""What the migrations share."""

from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from typing import Any

from cil_lightning.config.keys import flatten, unflatten, value_at

Content = dict[str, Any]
# Gives the migrated content of another file in the run's folder by its name, or {} if that cannot be read.
Neighbours = Callable[[str], Content]


def fill(content: Content, values: Mapping[str, Any]) -> None:
    """Give each dotted key its value if it is missing from a section that is there."""
    for key, value in values.items():
        path, _, name = key.rpartition(".")
        if isinstance(section := value_at(content, path), dict):
            section.setdefault(name, deepcopy(value))


def filled(flat: Content, complete: Callable[[Content], None]) -> Content:
    """Dotted settings, as a checkpoint or a provenance records them, after `complete` has had them as sections."""
    complete(nested := unflatten(flat))
    return flatten(nested)


def datasets(config: Content) -> Iterator[Content]:
    """A configuration's own `dataset`, and those of the runs that it extends."""
    return (owner["dataset"] for owner in (config, *config.get("inherited", ())) if "dataset" in owner)


def built_in(parts: Content | None) -> Content:
    """Of a configuration's plugins or classifiers, those that name no code of a user's."""
    return {name: own for name, own in (parts or {}).items() if own is not None and "_target_" not in own}
