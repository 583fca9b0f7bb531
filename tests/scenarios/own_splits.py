"""Splits as a user would write them."""

import numpy as np

from cil_lightning import Rows, Split


class Returning(Split):
    """Two classes; then the others, with more of the first; then more of the second and third, and none that is new."""

    def assign(self, train, test, rng):
        late, labels = np.arange(len(train)) % 3 == 0, train.labels
        tasks = [(labels < 2) & ~late, np.where(late, (labels == 0) | (labels > 2), labels >= 2)]
        return [Rows(rng.permutation(np.flatnonzero(one))) for one in (*tasks, late & np.isin(labels, [1, 2]))]


class Cut(Split):
    """One stream whatever the cuts, in which the classes come in turn."""

    def __init__(self, at: list[int]):
        self.at = at

    def assign(self, train, test, rng):
        return [Rows(rows) for rows in np.split(np.argsort(train.labels + 1.5 * rng.random(len(train))), self.at)]


class Swapping(Split):
    """The second task gives two classes each other's outputs."""

    def assign(self, train, test, rng):
        pair = (0, 2)
        rows = [np.isin(one.labels, pair) for one in (train, test)]
        return [Rows(*rows, outputs=dict(zip(pair, names, strict=True))) for names in ("ab", "ba")]


class Written(Split):
    """Gives whatever a test has put here."""

    answer = None

    def assign(self, train, test, rng):
        return Written.answer(train, test)
