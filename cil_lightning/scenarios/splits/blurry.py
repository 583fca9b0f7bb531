"""Tasks that trade some images: i-Blurry (Koh et al., ICLR 2022) and Si-Blurry (Moon et al., ICCV 2023)."""

from typing import Annotated

import numpy as np
from pydantic import Field, PositiveInt

from cil_lightning.common.errors import UserError
from cil_lightning.scenarios.split import Rows, Samples, Split

Share = Annotated[float, Field(ge=0, le=1)]
MOST_DRAWS = 1000


class Blurry(Split):
    """Each class has a home task. The `disjoint` share of the classes stay there.

    Of the others' images, a share `blur` is pooled, and each task takes back as many as it gave. With `even`, tasks
    have as many classes and give the same share; otherwise both are cut at random points.
    """

    def __init__(self, tasks: PositiveInt = 5, disjoint: Share = 0.5, blur: Share = 0.1, even: bool = False) -> None:
        self.tasks, self.disjoint, self.blur, self.even = tasks, disjoint, blur, even

    def assign(self, train: Samples, test: Samples, rng: np.random.Generator) -> list[Rows]:
        classes = len(train.class_names)
        disjoint = _share_of(classes, self.disjoint) // self.tasks * self.tasks
        homes, blurry = self._homes([disjoint, classes - disjoint], rng)[train.labels], train.labels >= disjoint
        offered = [rng.permutation(np.flatnonzero(blurry & (homes == task))) for task in range(self.tasks)]
        counts = [_share_of(len(rows), self.blur) for rows in offered]
        counts = counts if self.even else self._cut(_share_of(int(blurry.sum()), self.blur), rng).tolist()
        given = [rows[:count] for rows, count in zip(offered, counts, strict=True)]
        homes[rng.permutation(np.concatenate(given))] = np.repeat(range(self.tasks), [len(rows) for rows in given])
        return [Rows(rng.permutation(np.flatnonzero(homes == task))) for task in range(self.tasks)]

    def _homes(self, groups: list[int], rng: np.random.Generator) -> np.ndarray:
        """A cut that leaves a task without a class is drawn again."""
        for _ in range(MOST_DRAWS):
            sizes = [self._cut(count, rng) for count in groups]
            if np.sum(sizes, axis=0).all():
                return np.concatenate([np.repeat(range(self.tasks), one) for one in sizes])
        raise UserError(f"{sum(groups)} classes are too few for {self.tasks} blurry tasks. Lower split.tasks.")

    def _cut(self, count: int, rng: np.random.Generator) -> np.ndarray:
        if self.even:
            return count // self.tasks + (np.arange(self.tasks) < count % self.tasks)
        return np.diff([0, *np.sort(rng.integers(max(count, 1), size=self.tasks - 1)), count])


def _share_of(count: int, share: float) -> int:
    return int(count * share + 1e-9)
