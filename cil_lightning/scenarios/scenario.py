"""The tasks of a run: which classes each brings, and their training and test images."""

from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from cil_lightning.config.settings import GreyRange
from cil_lightning.data.images import Images
from cil_lightning.scenarios.ledger import Ledger, Past, Role, class_counts, having


@dataclass
class Tasks:
    """Consecutive tasks, with their classes numbered in the order of learning. `+` puts further ones after them."""

    class_names: list[str]
    class_order: list[int]
    task_sizes: list[int]
    train: list[Images]
    test: list[Images]
    ledger: Ledger
    at_hand: np.ndarray  # which of the ledger's scored entries are in `test`
    task_names: list[str]  # empty where a task is only its classes

    def __add__(self, later: "Tasks") -> "Tasks":
        return Tasks(
            self.class_names + later.class_names,
            self.class_order + later.class_order,
            self.task_sizes + later.task_sizes,
            self.train + later.train,
            self.test + later.test,
            np.append(self.ledger, later.ledger),
            np.append(self.at_hand, later.at_hand),
            self.task_names + later.task_names,
        )


@dataclass(kw_only=True)
class Scenario(Tasks):
    """All of a run's tasks. An extension's begin with its parent's, which have only the test images that are found.

    Further images of the parent's classes go with the extension's first task, which may then bring no class.
    """

    past: Past
    held_out: Images | None  # training images that serve only to calibrate the confidence
    withdrawn: np.ndarray  # checksums of the images that were learned under another label
    only_named: list[str]  # the new classes that have no training images
    revisited: list[str]  # the parent's classes that have training images
    # Of the pixels and class names, so moving or re-saving the files changes neither.
    fingerprint: str
    first_task_fingerprint: str
    assignment: str | None  # a digest of each task's images, where the settings and the data do not settle those
    found_images: tuple[int, int]  # readable, in the training and the test split
    grey_range: GreyRange
    notices: list[str]
    overview: list[str] = field(default_factory=list)  # the splits, and what was skipped
    warnings: dict[str, str] = field(default_factory=dict)  # by kind

    def as_ledger(self, features_kept: bool) -> Ledger:
        """The ledger as the finished run will have it."""
        ledger = self.ledger.copy()
        ledger["has_features"][having(ledger, Role.SCORED)] = features_kept & (
            self.at_hand | self.scored["has_features"]
        )
        return ledger

    @property
    def scored(self) -> Ledger:
        return self.ledger[having(self.ledger, Role.SCORED)]

    @property
    def training_counts(self) -> list[int]:
        """The number of training images of each class, over all deliveries."""
        return class_counts(self.ledger, Role.TRAINED, len(self.class_names))

    def revisits(self, task: int) -> list[int]:
        """The classes of earlier tasks that this one has training images of."""
        old = sum(self.task_sizes[:task])
        return [label for label in self.train[task].labels.unique().tolist() if label < old]

    def upcoming(self, task: int) -> Images | None:
        """The next task's test images, if all their classes are known by the end of this one."""
        ahead, known = self.test[task + 1 : task + 2], sum(self.task_sizes[: task + 1])
        return ahead[0] if ahead and len(ahead[0]) and ahead[0].labels.max() < known else None

    def counts_before(self, task: int, classes: int) -> Tensor:
        """How many distinct images each of the first classes was trained on before that task."""
        earlier = having(self.ledger, Role.TRAINED) & (self.ledger["task"] < task)
        return torch.tensor(np.bincount(self.ledger["label"][earlier], minlength=classes))
