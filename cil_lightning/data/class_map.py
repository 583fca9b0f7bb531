"""What dropping, renaming and merging do to a run's list of classes."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise

import torch
from torch import Tensor


class ClassMap:
    """Maps old classes to new ones. Those that end up with one name merge, in the earliest one's place."""

    def __init__(self, names: Sequence[str], task_sizes: Sequence[int], renamed: Mapping[str, str | None]) -> None:
        members: dict[str, list[int]] = {}
        for label, name in enumerate(names):
            if (new := renamed.get(name, name)) is not None:
                members.setdefault(new, []).append(label)
        self.names, self.groups = list(members), list(members.values())
        self.firsts = [group[0] for group in self.groups]
        self.task_sizes = [self.among(end) - self.among(start) for start, end in pairwise([0, *accumulate(task_sizes)])]
        self.labels = torch.full((len(names),), -1)  # the new one of each old class
        for label, group in enumerate(self.groups):
            self.labels[group] = label

    @property
    def merges(self) -> bool:
        return any(len(group) > 1 for group in self.groups)

    @property
    def changes_only_names(self) -> bool:
        return len(self.groups) == len(self.labels)

    def among(self, count: int) -> int:
        """How many classes come from the first `count`."""
        return bisect_left(self.firsts, count)

    def sums(self, rows: Tensor) -> Tensor:
        """From one row for each old class, the sum of its members' rows for each new one."""
        return torch.stack([rows[group].sum(0) for group in self.groups])

    def means(self, rows: Tensor) -> Tensor:
        return torch.stack([rows[group].mean(0) for group in self.groups])
