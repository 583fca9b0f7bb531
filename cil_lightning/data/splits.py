"""The order of the classes, and how they are cut into tasks."""

import math
from collections import Counter

import numpy as np

from cil_lightning.data.listing import clean_name
from cil_lightning.errors import UserError, some, suggest
from cil_lightning.settings import Split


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
        raise UserError(f"split.order lists these classes more than once: {some(repeated)}.")
    if not indices:
        raise UserError("split.order is empty. List classes, or give a seed or null.")
    return indices


def task_sizes(classes: int, split: Split, extending: bool) -> list[int]:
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
