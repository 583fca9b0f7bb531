"""The images that one command brings, with the class and the role of each."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import numpy as np
import torch

from cil_lightning.common.files import digest
from cil_lightning.data.cache import Decoded
from cil_lightning.data.images import Images, as_integers
from cil_lightning.data.listing import file_order
from cil_lightning.scenarios.ledger import Role, entries

NO_ROWS = np.empty(0, np.int64)


def whole(data: Decoded) -> Images:
    images = Images.of(data.pixels, torch.zeros(len(data.pixels)))
    images.known_checksums = as_integers(data.checksums)
    return images


def fingerprint_of(checksums: Mapping[str, np.ndarray]) -> str:
    """A digest of each class's images, in the given order. Runs store it."""
    return digest([[name, own.tolist()] for name, own in checksums.items()])


class Delivery:
    """Rows count through the training split and then the test split. `entries` has one for each."""

    def __init__(self, train: Decoded, test: Decoded | None) -> None:
        parts = [(train, Role.TRAINED), *([(test, Role.SCORED)] if test else [])]
        self.entries = entries(np.concatenate([data.checksums for data, _ in parts]))
        self.images = Images.joined([whole(data) for data, _ in parts])
        self.paths = [path for data, _ in parts for path in data.names]
        self.domains = np.array([one for data, _ in parts for one in data.domains or [""] * len(data.names)])
        self.domain_names = list(dict.fromkeys([*train.domain_names, *(test.domain_names if test else ())]))
        self.has_test_split, self.training_rows = test is not None, len(train.names)
        self.rows: dict[str, np.ndarray] = {}  # of each class
        for (data, role), start in zip(parts, (0, len(train.names)), strict=False):
            for name, rows in data.rows.items():
                self.rows[name] = np.append(self.rows.get(name, NO_ROWS), rows + start)
                self.roles[rows + start] = role
        self.trainable = set(train.rows)  # the classes that its training split has
        self._as_found = dict(self.rows), self.roles.copy(), list((test or train).rows)

    @property
    def roles(self) -> np.ndarray:
        return self.entries["role"]

    def of(self, name: str, role: Role) -> np.ndarray:
        rows = self.rows.get(name, NO_ROWS)
        return rows[self.roles[rows] == role]

    def is_only_named(self, name: str) -> bool:
        """Whether its training split has the class without any image."""
        return name in self.trainable and not (self.rows[name] < self.training_rows).any()

    def count(self, role: Role) -> int:
        return int((self.roles == role).sum())

    def rename(self, names: Mapping[str, str]) -> None:
        before, self.rows = self.rows, {}
        for name, rows in before.items():
            self.rows[names.get(name, name)] = np.append(self.rows.get(names.get(name, name), NO_ROWS), rows)
        self.trainable = {names.get(name, name) for name in self.trainable}

    def respell(self, names: Mapping[str, str]) -> None:
        """The rows take the order that they would have had under one spelling, which decides those held out."""
        self.rename(names)
        for name in set(names.values()):
            self.rows[name] = np.array(sorted(self.rows[name], key=lambda row: file_order(Path(self.paths[row]))))

    def leave_out(self, names: Collection[str]) -> np.ndarray:
        """Returns the checksums of the pictures that only those classes had."""
        rows = np.concatenate([self.rows.pop(name) for name in names])
        self.roles[rows], self.trainable = Role.UNUSED, self.trainable - set(names)
        return np.setdiff1d(self.entries["checksum"][rows], self.entries["checksum"][self.roles != Role.UNUSED])

    def number_classes(self, names: list[str]) -> None:
        """Classes beside those are numbered on from them."""
        labels = {name: label for label, name in enumerate(dict.fromkeys([*names, *self.rows]))}
        for name, rows in self.rows.items():
            self.entries["label"][rows] = labels[name]

    def labelled(self, rows: np.ndarray) -> Images:
        return self.images[rows].with_labels(torch.tensor(self.entries["label"][rows], dtype=torch.long))

    def of_classes(self, names: list[str], role: Role) -> np.ndarray:
        return np.concatenate([NO_ROWS, *(self.of(name, role) for name in names)])

    def checksums_of(self, names: Iterable[str], role: Role) -> dict[str, np.ndarray]:
        return {name: self.entries["checksum"][self.of(name, role)] for name in names}

    def fingerprint(self, vetted: bool) -> str:
        """A digest of the pixels and class names as they were found, and of which are for testing."""
        rows, roles, tested = self._as_found
        scored = self.roles == Role.SCORED
        if not vetted:  # Stored fingerprints cover the test images that were skipped, too.
            scored |= roles == Role.SCORED
        trained = sorted(name for name, own in rows.items() if (roles[own] != Role.SCORED).any())
        sides = (
            fingerprint_of({name: self.entries["checksum"][rows[name][side[rows[name]]]] for name in names})
            for names, side in ((trained, ~scored), (sorted(tested), scored))
        )
        named = sorted(name for name, own in rows.items() if not len(own))
        return digest([*sides, *named, *([self.domains.tolist(), self.domain_names] if self.domain_names else [])])
