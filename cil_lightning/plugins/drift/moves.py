"""The kinds of move that the drift corrections estimate."""

import torch
from torch import Tensor

from cil_lightning import Embedding, Move, ops


class Shift(Move):
    """Each class moves by its own vector. Its covariance stays, or goes through its own matrix."""

    def __init__(self, shifts: Tensor, matrices: list[Tensor] | None = None) -> None:
        self.shifts, self.matrices = shifts, matrices

    def points(self, label: int, points: Tensor) -> Tensor:
        return points + ops.to_float64(self.shifts[label]).to(points)

    def gaussian(self, label: int, mean: Tensor, covariance: Tensor) -> tuple[Tensor, Tensor]:
        return self.points(label, mean), _through(self.matrices[label], covariance) if self.matrices else covariance


class Linear(Move):
    """z → z·M for all classes."""

    def __init__(self, matrix: Tensor) -> None:
        self.matrix = matrix

    def points(self, label: int, points: Tensor) -> Tensor:
        return (ops.to_float64(points) @ ops.to_float64(self.matrix)).to(points)

    def gaussian(self, label: int, mean: Tensor, covariance: Tensor) -> tuple[Tensor, Tensor]:
        return self.points(label, mean), _through(self.matrix, covariance)


class Sampled(Move):
    """Any map, for all classes. A Gaussian is fitted anew to draws that have gone through it."""

    def __init__(self, function: Embedding, draws: int, device: torch.device) -> None:
        self.function, self.draws, self.device = function, draws, device

    def points(self, label: int, points: Tensor) -> Tensor:
        return ops.to_float64(self.function(points.float().to(self.device))).to(points)

    def gaussian(self, label: int, mean: Tensor, covariance: Tensor) -> tuple[Tensor, Tensor]:
        # Its own generator, since ranks draw different amounts from the global one when they augment.
        noise = torch.randn(self.draws, len(mean), generator=torch.Generator().manual_seed(label))
        moved = ops.to_float64(self.points(label, mean + noise.to(mean) @ ops.root(covariance).T))
        return moved.mean(0).to(mean), moved.T.cov().view(covariance.shape).to(covariance)


def _through(matrix: Tensor, covariance: Tensor) -> Tensor:
    return (ops.to_float64(matrix).T @ ops.to_float64(covariance) @ ops.to_float64(matrix)).to(covariance)
