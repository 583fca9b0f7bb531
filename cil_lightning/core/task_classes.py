"""Which classes a task has images of, and how statistics of one that has come before take in the new images."""

from collections.abc import Sequence
from typing import Generic, TypeVar

import torch
from torch import Tensor

from cil_lightning.common.errors import UserError

T = TypeVar("T")
Gaussian = tuple[Tensor, Tensor]  # a mean and an unbiased covariance


class Boundary(Generic[T]):
    """Stands behind an attribute that tells one task from the next, and speaks once that attribute is gone."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, task: object, owner: type | None = None) -> T:
        raise boundary_error(self.name) if task else AttributeError(self.name)


def boundary_error(member: str) -> UserError:
    return UserError(
        f"A part read `task.{member}`, but a task-free run tells of no boundary. Check `task.has_boundaries` first."
    )


class TaskClasses:
    """Classes are numbered by their first appearance, so the old ones come first in every stream."""

    index = Boundary[int]()
    old_classes = Boundary[int]()
    new_classes = Boundary[int]()
    earlier_sizes = Boundary[list[int]]()  # the new classes of each earlier task
    revisited = Boundary[list[int]]()  # the old classes that it has images of
    present_classes = Boundary[list[int]]()  # those, and then the new ones
    # On the device, with one entry a class.
    is_revisited = Boundary[Tensor]()
    present = Boundary[Tensor]()
    class_tasks = Boundary[Tensor]()  # the task that brought it

    def __init__(self, sizes: Sequence[int], revisited: Sequence[int], device: torch.device) -> None:
        """`sizes` end with this task's."""
        *self.earlier_sizes, self.new_classes = sizes
        self.index, self.old_classes, self.classes = len(sizes) - 1, sum(self.earlier_sizes), sum(sizes)
        self.revisited, self.has_boundaries = list(revisited), True
        self.present_classes = [*revisited, *range(self.old_classes, self.classes)]
        self.is_revisited, self.present = (
            torch.isin(torch.arange(self.classes), torch.tensor(labels, dtype=torch.long)).to(device)
            for labels in (self.revisited, self.present_classes)
        )
        self.class_tasks = torch.repeat_interleave(torch.tensor(sizes)).to(device)
        self._counts: dict[int, tuple[int, int]] = {}

    def hide_boundaries(self) -> None:
        self.has_boundaries = False
        for name, member in vars(TaskClasses).items():
            if isinstance(member, Boundary):
                delattr(self, name)

    def count_images(self, before: Tensor, now: Tensor) -> None:
        """A run that recorded no count of a class is taken to have had as many images of it as come now."""
        self._counts = {label: (int(before[label] or now[label]), int(now[label])) for label in self.revisited}

    def new_share(self, label: int) -> float:
        """This task's share of all the images that a revisited class has had."""
        before, now = self._counts[label]
        return now / (before + now)

    def merge(self, stored: Tensor, fresh: Tensor) -> Tensor:
        """A mean over each class's images so far, from a row for each old class and one for each present class."""
        merged = torch.cat([stored, fresh[len(self.revisited) :]])
        for label, row in zip(self.revisited, fresh, strict=False):
            merged[label].lerp_(row, self.new_share(label))
        return merged

    def merge_gaussian(self, label: int, stored: Gaussian, fresh: Gaussian) -> Gaussian:
        """That of all the images of a revisited class."""
        (before, now), share, gap = self._counts[label], self.new_share(label), fresh[0] - stored[0]
        scatter = (before - 1) * stored[1] + (now - 1) * fresh[1] + before * share * torch.outer(gap, gap)
        return stored[0] + share * gap, scatter / (before + now - 1)
