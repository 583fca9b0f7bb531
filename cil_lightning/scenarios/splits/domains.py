"""Tasks that share their outputs: the data's own domains, or groups of its classes."""

import numpy as np
from pydantic import PositiveInt

from cil_lightning.common.errors import UserError, shortlist, suggest
from cil_lightning.scenarios.split import Rows, Samples, Split


class Shared(Split):
    """Equal groups of classes, each learned as its place in its group (van de Ven and Tolias, 2019)."""

    def __init__(self, tasks: PositiveInt | None = None, increment: PositiveInt | None = None) -> None:
        self.tasks, self.increment = tasks, increment

    def assign(self, train: Samples, test: Samples, rng: np.random.Generator) -> list[Rows]:
        classes = len(train.class_names)
        size = classes // self.tasks if self.tasks else self.increment or max(2, classes // 5)
        if not 2 <= size <= classes // 2:
            raise UserError(
                f"Sharing outputs takes two tasks of two classes at least, not of {size} among {classes}. Change "
                f"split.{'tasks' if self.tasks else 'increment'}."
            )
        return [
            Rows(
                rng.permutation(np.flatnonzero(train.labels // size == task)),
                test.labels // size == task,
                shortlist(train.class_names[task * size : (task + 1) * size]),
                outputs={task * size + place: f"output {place + 1}" for place in range(size)},
            )
            for task in range(self.tasks or classes // size)
        ]


class Domains(Split):
    """A task for each domain, or for those that `domains` lists."""

    def __init__(self, domains: list[str] | None = None) -> None:
        self.domains = domains

    def assign(self, train: Samples, test: Samples, rng: np.random.Generator) -> list[Rows]:
        if len(train.domain_names) < 2:
            raise UserError(
                "The data has no two domains. Say where they are, by dataset.domains=folders or dataset.domain_column. "
                "Or make some, by split.kind=permuted, rotated or shared."
            )
        names = self.domains or train.domain_names
        for name in set(names) - set(train.domain_names):
            raise UserError(f"split.domains names '{name}', which is no domain. {suggest(name, train.domain_names)}")
        # A test set of other domains, as CORe50's, is scored whole after every task.
        apart = not np.isin(test.domains, train.domain_names).any()
        return [
            Rows(rng.permutation(np.flatnonzero(train.domains == name)), None if apart else test.domains == name, name)
            for name in names
        ]
