"""Classes that return (Hemati et al., CoLLAs 2023)."""

from typing import Annotated

import numpy as np
from pydantic import Field, PositiveInt

from cil_lightning.scenarios.split import Rows, Samples, Split


class Repeating(Split):
    """A class first comes at a geometric time, and then in each task with the chance `repeat`.

    A task shares its `images` evenly among its classes, and draws them afresh. By default `first` is five over the
    number of tasks, up to a half, and the tasks have as many images in all as the data.
    """

    def __init__(
        self,
        tasks: PositiveInt = 10,
        first: Annotated[float, Field(gt=0, le=1)] | None = None,
        repeat: Annotated[float, Field(ge=0, le=1)] = 0.2,
        images: PositiveInt | None = None,
    ) -> None:
        self.tasks, self.first, self.repeat, self.images = tasks, first or min(5 / tasks, 0.5), repeat, images

    def assign(self, train: Samples, test: Samples, rng: np.random.Generator) -> list[Rows]:
        members = [np.flatnonzero(train.labels == label) for label in range(len(train.class_names))]
        chances = (1 - self.first) ** np.arange(self.tasks)
        firsts = np.sort(rng.choice(self.tasks, len(members), p=chances / chances.sum()))
        firsts[0], images, tasks = 0, self.images or len(train) // self.tasks, []
        for task in range(self.tasks):
            present = np.flatnonzero((firsts == task) | ((firsts < task) & (rng.random(len(members)) < self.repeat)))
            # Every seed gives as many tasks, so one that would be empty gets a known class.
            present = rng.permutation(present) if len(present) else rng.choice(np.flatnonzero(firsts < task), 1)
            counts = (images // len(present) + (np.arange(len(present)) < images % len(present))).clip(1)
            drawn = [rng.permutation(members[label])[:count] for label, count in zip(present, counts, strict=True)]
            tasks.append(Rows(rng.permutation(np.concatenate(drawn))))
        return tasks
