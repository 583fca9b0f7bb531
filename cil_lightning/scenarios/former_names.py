"""Labels that use the names which a run's classes had before it was edited."""

from collections.abc import Collection, Iterable

from cil_lightning.common.errors import UserError, shortlist
from cil_lightning.config.settings import Inherited
from cil_lightning.data.class_map import ClassMap


def classes_after(history: list[Inherited]) -> tuple[list[str], list[int], list[int]]:
    """The names, the class order and the task sizes that it leaves."""
    names, order, sizes = list[str](), list[int](), list[int]()
    for inherited in history:
        change = ClassMap(names + inherited.class_names, sizes + inherited.task_sizes, inherited.renamed)
        order += inherited.class_order
        names, order, sizes = change.names, [order[label] for label in change.firsts], change.task_sizes
    return names, order, sizes


def present_name(name: str, history: list[Inherited]) -> str | None:
    """What has become of a class since that history began. None if it was dropped."""
    for inherited in history:
        if (changed := inherited.renamed.get(name, name)) is None:
            return None
        name = changed
    return name


def present_names(history: list[Inherited]) -> dict[str, str | None]:
    """For each name that an edit took away, what has become of the latest class to lose it."""
    steps = {name: step for step, inherited in enumerate(history) for name in inherited.renamed}
    return {name: now for name, step in steps.items() if (now := present_name(name, history[step:])) != name}


def translations(labels: Iterable[str], classes: Collection[str], history: list[Inherited]) -> dict[str, str]:
    """The present name for each of the labels that is a former one. A name in use means the class that has it now."""
    labels, now = list(labels), present_names(history)
    found = {old: new for old in labels if old not in classes and (new := now.get(old)) is not None}
    if unclear := [f"{old} is now {new}" for old, new in found.items() if new in labels and new in now]:
        raise UserError(
            f"These labels are ambiguous: {shortlist(unclear)}, but the images also have that label, which another "
            "class had before. Label them by the run's present names."
        )
    return found
