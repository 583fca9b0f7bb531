"""The order of the classes, and how they are cut into tasks."""

import math
from collections import Counter

import numpy as np

from cil_lightning.common.errors import UserError, shortlist, suggest
from cil_lightning.config.settings import SplitSettings
from cil_lightning.data.listing import are_numbers, clean_name


def class_order(names: list[str], order: int | list[int | str] | None) -> list[int]:
    """Indices into the sorted class names. A list may name only some of the classes."""
    if order is None:
        return list(range(len(names)))
    if isinstance(order, int):
        return np.random.RandomState(order).permutation(len(names)).tolist()
    indices = []
    for entry in order:
        if isinstance(entry, str) and clean_name(entry) not in names:
            raise UserError(f"split.order names '{entry}', which is not a class. {suggest(entry, names)}")
        if isinstance(entry, int) and entry not in range(len(names)):
            raise UserError(f"split.order has the index {entry}, but the classes are 0 to {len(names) - 1}.")
        indices.append(names.index(clean_name(entry)) if isinstance(entry, str) else entry)
    if repeated := [names[index] for index, count in Counter(indices).items() if count > 1]:
        raise UserError(f"split.order lists these classes more than once: {shortlist(repeated)}.")
    if not indices:
        raise UserError("split.order is empty. List classes, or give a seed or null.")
    return indices


def task_sizes(classes: int, split: SplitSettings, extending: bool) -> list[int]:
    if split.base == "all":
        return [classes]
    if isinstance(split.increment, list):
        return _listed_sizes(classes, split.base, split.increment)[: split.max_tasks]
    unspecified = classes if extending else min(classes, max(2, math.ceil(classes / 2)))
    base = split.base or split.increment or unspecified
    if base > classes:
        key = "split.base" if split.base else "split.increment"
        raise UserError(f"{key}={base} does not fit: there are only {classes} classes. Choose {classes} or fewer.")
    rest = classes - base
    increment = split.increment or max(1, math.ceil(rest / 5))
    if increment > classes and rest:
        raise UserError(f"split.increment={increment} does not fit: only {rest} of {classes} classes are left.")
    return [base, *(min(increment, rest - start) for start in range(0, rest, increment))][: split.max_tasks]


def cut(names: list[str], sizes: list[int]) -> list[list[str]]:
    return [names[end - size : end] for size, end in zip(sizes, np.cumsum(sizes), strict=True)]


def notices(names: list[str], learned: list[str], sizes: list[int], split: SplitSettings) -> list[str]:
    """What the user may not have meant."""
    notices = []
    if not isinstance(split.increment, list) and len(sizes) > 1 and sizes[-1] < (split.increment or sizes[1]):
        notices.append(f"The last task is smaller than the others: it has {sizes[-1]} of the classes.")
    if left := len(names) - len(learned):
        notices.append(f"The tasks leave out {left} of the {len(names)} classes.")
    if (
        isinstance(split.order, list)
        and are_numbers(names)
        and list(map(int, split.order[: len(learned)])) != list(map(int, learned))
    ):
        notices.append(
            f"The numbers in split.order are places among the sorted classes, from 0, and choose {shortlist(learned)}. "
            """To name classes instead, quote them: 'split.order=["1","2"]'."""
        )
    return notices


def _listed_sizes(classes: int, base: int | None, later: list[int]) -> list[int]:
    """Without `base`, the first task has the classes that the list leaves, if any."""
    if (needed := (base or 0) + sum(later)) > classes:
        raise UserError(
            f"split.increment={later}{f' after split.base={base}' if base else ''} needs {needed} classes, "
            f"but there are only {classes}."
        )
    first = classes - needed if base is None else base
    return [first, *later] if first else later
