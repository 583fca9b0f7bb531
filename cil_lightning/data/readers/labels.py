"""Turns the labels in tables into class names, and refuses values that name no class."""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

from cil_lightning.common.errors import UserError
from cil_lightning.data.listing import clean_name

LABEL_COLUMNS = ("fine_label", "label", "labels", "class")
NAME = r"(?=.*\S)[^\x00-\x1f]+"  # A control character would make a second class that looks the same.
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)
# How tables spell a list, or a missing value.
NO_NAME = re.compile(r"\[.*\]|\d+([\s,;|]+\d+)+|nan|NaN|NA|N/A|#N/A|<NA>|null|NULL")


def all_unlabelled(labels: Sequence[object]) -> bool:
    """Whether no row has a label, as in a competition's test set."""
    return bool(labels) and all(label in (None, "", -1, "-1") for label in labels)


def class_name(label: object, where: str, names: Sequence[str] | None = None) -> str:
    """`names` are those of the indices, where the table has such a list."""
    value = int(label) if isinstance(label, float | Decimal) and float(label).is_integer() else label
    if names and isinstance(value, int) and value in range(len(names)):
        return names[value]
    if not names and isinstance(value, int | str) and value != -1 and re.fullmatch(NAME, str(value)):
        return clean_name(str(value))
    wanted = f"an index from 0 to {len(names) - 1}" if names else "one name or whole number"
    raise UserError(f"{where} has no valid label ({label!r}): a label is {wanted}. Mend or remove the row.")


def domain_name(value: object, where: str, names: Sequence[str] | None = None) -> str:
    try:
        return class_name(value, where, names)
    except UserError:
        raise UserError(f"{where} has no valid domain ({value!r}). Give it one name or whole number.") from None


def typed(texts: Sequence[str]) -> list[object]:
    """A text file's column of labels. Among names, "1.5" is one too; among numbers it is a fraction."""
    numeric = all(NUMBER.fullmatch(text) or NO_NAME.fullmatch(text) for text in texts if text)

    def value(text: str) -> object:
        if NO_NAME.fullmatch(text):
            return _Unusable(text)
        return float(text) if numeric and text and not text.isdecimal() else text

    return [value(text) for text in texts]


def distinct(names: Sequence[str]) -> list[str]:
    """Two indices with one name are two classes, such as ImageNet's bird and machine called crane."""
    cleaned = [clean_name(str(name)) for name in names]
    counts = Counter(cleaned)
    return [f"{name} ({index})" if counts[name] > 1 else name for index, name in enumerate(cleaned)]


class _Unusable:
    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text
