"""The one accumulator of class statistics, which every classifier reads."""

from collections.abc import Callable, Iterator
from functools import cached_property

import torch
from torch import Tensor

from cil_lightning.ops.moments import Moments, to_float64
from cil_lightning.ops.process_group import ProcessGroup

Embedding = Callable[[Tensor], Tensor]
CHUNK = 1024


class ClassStatistics:
    """Each class's count, mean and covariance, in float64 and the same on every rank.

    Every rank must ask for the same members. `embed` maps the rows first, a chunk at a time, so it may widen them.
    """

    def __init__(
        self,
        rows: Tensor,
        labels: Tensor,
        classes: list[int],
        process_group: ProcessGroup,
        embed: Embedding | None = None,
    ) -> None:
        self.classes, self._process_group, self._embed = classes, process_group, embed or (lambda rows: rows)
        self._groups = [rows[labels == label] for label in classes]

    @cached_property
    def counts(self) -> Tensor:
        """The number of rows of each of `classes`."""
        return self._process_group.sum(to_float64(self._groups[0].new_tensor([len(rows) for rows in self._groups])))

    @cached_property
    def means(self) -> Tensor:
        """The mean of each of `classes`, as classes×d."""
        sums = [torch.stack([to_float64(chunk).sum(0) for chunk in self._chunks(rows)]).sum(0) for rows in self._groups]
        return self._process_group.sum(torch.stack(sums)) / self.counts[:, None]

    def covariances(self) -> Iterator[Tensor]:
        """Each class's d×d in turn; unbiased, and zero for a single image."""
        for rows in self._groups:
            yield self._moments([rows])[2]

    def pooled(self) -> tuple[int, Tensor, Tensor]:
        """The count, mean and covariance of all classes' rows together."""
        return self._moments(self._groups)

    def _chunks(self, rows: Tensor) -> Iterator[Tensor]:
        return map(self._embed, rows.split(CHUNK))

    def _moments(self, groups: list[Tensor]) -> tuple[int, Tensor, Tensor]:
        moments = Moments(self._embed(groups[0][:1]).shape[1], groups[0].device)
        for rows in groups:
            for chunk in self._chunks(rows):
                moments.add(chunk)
        return moments.finish(self._process_group.sum)
