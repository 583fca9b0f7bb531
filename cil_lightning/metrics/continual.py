"""Incremental metrics from counts. None stands for a figure with no image behind it."""

import math
from collections.abc import Iterable, Sequence
from statistics import NormalDist, fmean


def percent(correct: float, total: float) -> float | None:
    return 100 * correct / total if total else None


def interval(accuracy: float | None, images: float) -> list[float] | None:
    """Wilson's, at 95%."""
    if accuracy is None:
        return None
    share, prior = accuracy / 100, NormalDist().inv_cdf(0.975) ** 2 / images
    middle, reach = share + prior / 2, math.sqrt(prior * share * (1 - share) + prior**2 / 4)
    return [max(0, 100 * (middle - reach) / (1 + prior)), min(100, 100 * (middle + reach) / (1 + prior))]


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def harmonic_mean(old: float | None, new: float | None) -> float | None:
    if old is None or new is None:
        return None
    return 2 * old * new / (old + new) if old + new else 0.0


def forgetting(matrix: Sequence[Sequence[float | None]]) -> float | None:
    """F_t for the last row: the plain mean over earlier tasks of their best earlier accuracy minus the present one."""
    drops = []
    for task, now in enumerate(matrix[-1][:-1]):
        earlier = [accuracy for row in matrix[task:-1] if (accuracy := row[task]) is not None]
        if now is not None and earlier:
            drops.append(max(earlier) - now)
    return mean(drops)


def backward_transfer(matrix: Sequence[Sequence[float | None]]) -> float | None:
    """For the last row: the plain mean over earlier tasks of their present accuracy minus that when they were new."""
    pairs = ((now, matrix[task][task]) for task, now in enumerate(matrix[-1][:-1]))
    return mean(now - then for now, then in pairs if now is not None and then is not None)
