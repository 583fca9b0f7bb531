"""Mean and covariance of a stream of rows, which can be summed over processes."""

from collections.abc import Callable

import torch
from torch import Tensor


def float64_device(device: torch.device) -> torch.device:
    """Where float64 work for that device is done. Apple's GPUs have no float64."""
    return torch.device("cpu") if device.type == "mps" else device


def to_float64(values: Tensor) -> Tensor:
    """The values in float64, on `float64_device`."""
    return values.to(float64_device(values.device)).double()


class Moments:
    """Accumulates the mean and covariance of rows in float64: `add` them, and then `finish`."""

    def __init__(self, dimensions: int, device: torch.device) -> None:
        # The sums of [1, x]ᵀ[1, x] hold the count, the sum and the scatter in one tensor.
        self._sums = torch.zeros(dimensions + 1, dimensions + 1, dtype=torch.float64, device=float64_device(device))

    def add(self, rows: Tensor) -> None:
        rows = torch.nn.functional.pad(to_float64(rows), (1, 0), value=1.0)
        self._sums.addmm_(rows.T, rows)

    def finish(self, sum_over_ranks: Callable[[Tensor], Tensor]) -> tuple[int, Tensor, Tensor]:
        """Count, mean and unbiased covariance, which is zero for a single row."""
        sums = sum_over_ranks(self._sums)
        count = int(sums[0, 0])
        mean = sums[0, 1:] / count
        return count, mean, (sums[1:, 1:] - count * torch.outer(mean, mean)) / max(count - 1, 1)
