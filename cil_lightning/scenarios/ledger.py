"""What a run knows of its images once their pixels are gone."""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np

from cil_lightning.data.class_map import ClassMap
from cil_lightning.scenarios.copies.search import SKETCH_BYTES


class Role(IntEnum):
    """The numbers are stored."""

    UNUSED = 0
    TRAINED = 1
    SCORED = 2
    HELD_OUT = 3  # for calibration
    FORGOTTEN = 4  # Only its checksum stays, so that no later delivery brings it back.


ENTRY = np.dtype(
    [
        ("checksum", "<u8"),
        ("label", "<i4"),  # -1 once its class was dropped
        ("role", "i1"),
        ("task", "<i4"),  # with which it came; -1 if that is not known
        ("group", "<u8"),  # the lowest checksum among it and its near copies
        ("sketch", "u1", (SKETCH_BYTES,)),  # all zeros if none was made
        # Of the draw that gave it its role, so that the draw can be repeated. A share of 0 means that there was none.
        ("seed", "<u4"),
        ("share", "<f8"),
        ("has_features", "?"),  # The run can score it without its pixels.
    ]
)
# An array of ENTRY, in the order of delivery.
Ledger = np.ndarray


def entries(checksums: Any = (), **columns: Any) -> Ledger:
    rows = np.zeros(len(checksums), ENTRY)
    rows["checksum"] = rows["group"] = checksums
    for name, values in columns.items():
        rows[name] = values
    return rows


def having(ledger: Ledger, role: Role) -> np.ndarray:
    """Which entries have that role in one of the run's classes."""
    return (ledger["role"] == role) & (ledger["label"] >= 0)


def class_counts(ledger: Ledger, role: Role, classes: int) -> list[int]:
    return np.bincount(ledger["label"][having(ledger, role)], minlength=classes).tolist()


def remapped(ledger: Ledger, change: ClassMap) -> Ledger:
    """A dropped class's entries stay, since the weights may have learned those images."""
    ledger, present = ledger.copy(), ledger["label"] >= 0
    ledger["label"][present] = change.labels.numpy()[ledger["label"][present]]
    ledger["sketch"][ledger["label"] < 0] = 0
    return ledger


def independence(groups: np.ndarray) -> float:
    """What an image is worth as evidence, where some are near copies: Kish's effective sample size, as a share."""
    sizes = np.unique(groups, return_counts=True)[1]
    return float(sizes.sum() / (sizes**2).sum()) if len(sizes) else 1


def places_in(table: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """For each key its first place in the table, or -1."""
    if not len(table):
        return np.full(len(keys), -1)
    order = table.argsort(kind="stable")
    places = order[np.searchsorted(table, keys, sorter=order).clip(max=len(table) - 1)]
    return np.where(table[places] == keys, places, -1)


@dataclass(frozen=True)
class Past:
    """What a run's images are set against. A run stores it, so that every rank and session makes the same split."""

    ledger: Ledger
    copies: np.ndarray | None = None  # pairs of a checksum and its group, once they have been looked for

    def groups_of(self, checksums: np.ndarray) -> np.ndarray:
        assert self.copies is not None
        groups, places = checksums.copy(), places_in(self.copies[:, 0], checksums)
        groups[places >= 0] = self.copies[places[places >= 0], 1]
        return groups

    def with_copies(self, copies: np.ndarray) -> "Past":
        return replace(self, copies=copies)
