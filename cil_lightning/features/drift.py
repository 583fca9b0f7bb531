"""How the statistics of old classes follow features that a task has changed."""

from collections.abc import Callable

import torch
from torch import Tensor

from cil_lightning.features.statistics import Embedding
from cil_lightning.ops.gaussians import root
from cil_lightning.ops.moments import to_float64


class Move:
    """From the teacher's features to the network's, for one old class at a time. Results are like the arguments."""

    def points(self, label: int, points: Tensor) -> Tensor:
        """Of a class's mean, or of rows that stand for the class."""
        raise NotImplementedError

    def gaussian(self, label: int, mean: Tensor, covariance: Tensor) -> tuple[Tensor, Tensor]:
        return self.points(label, mean), covariance


Estimator = Callable[[Embedding], Move]


def unchanged(features: Tensor) -> Tensor:
    """The embedding of statistics that are kept of the features themselves."""
    return features


class Shift(Move):
    """Each class moves by its own vector. Its covariance stays, or goes through its own matrix."""

    def __init__(self, shifts: Tensor, matrices: list[Tensor] | None = None) -> None:
        self.shifts, self.matrices = shifts, matrices

    def points(self, label: int, points: Tensor) -> Tensor:
        return points + to_float64(self.shifts[label]).to(points)

    def gaussian(self, label: int, mean: Tensor, covariance: Tensor) -> tuple[Tensor, Tensor]:
        return self.points(label, mean), _through(self.matrices[label], covariance) if self.matrices else covariance


class Linear(Move):
    """z → z·M for all classes."""

    def __init__(self, matrix: Tensor) -> None:
        self.matrix = matrix

    def points(self, label: int, points: Tensor) -> Tensor:
        return (to_float64(points) @ to_float64(self.matrix)).to(points)

    def gaussian(self, label: int, mean: Tensor, covariance: Tensor) -> tuple[Tensor, Tensor]:
        return self.points(label, mean), _through(self.matrix, covariance)


class Sampled(Move):
    """Any map, for all classes. A Gaussian is fitted anew to draws that have gone through it."""

    def __init__(self, function: Embedding, draws: int, device: torch.device) -> None:
        self.function, self.draws, self.device = function, draws, device

    def points(self, label: int, points: Tensor) -> Tensor:
        return to_float64(self.function(points.float().to(self.device))).to(points)

    def gaussian(self, label: int, mean: Tensor, covariance: Tensor) -> tuple[Tensor, Tensor]:
        # Its own generator, since ranks draw different amounts from the global one when they augment.
        noise = torch.randn(self.draws, len(mean), generator=torch.Generator().manual_seed(label))
        moved = to_float64(self.points(label, mean + noise.to(mean) @ root(covariance).T))
        return moved.mean(0).to(mean), moved.T.cov().view(covariance.shape).to(covariance)


def _through(matrix: Tensor, covariance: Tensor) -> Tensor:
    return (to_float64(matrix).T @ to_float64(covariance) @ to_float64(matrix)).to(covariance)
