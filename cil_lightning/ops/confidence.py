"""Turns a classifier's scores into a confidence and an unknown score, from images that it was not fitted on."""

import math
from dataclasses import dataclass, field
from typing import Self

import torch
from torch import Tensor

BINS = 15  # of confidence, equally wide
# Of the temperature, in units of the scores' spread. Past these, float32 probabilities would tie.
COLDEST, HOTTEST = 1e-3, 1e2


@dataclass(frozen=True)
class ConfidenceFit:
    """A temperature, and the scores of held-out images against which an unknown image is judged."""

    temperature: float
    best_scores: Tensor  # of each image, ascending
    accuracy: float  # on the images, in percent
    unseen: list[int] = field(default_factory=list)  # the classes that the run has no image of

    @classmethod
    def of(cls, scores: Tensor, labels: Tensor) -> Self:
        """The temperature at which the mean confidence is the accuracy. Half an error is added, so it is below 1."""
        scores, right = scores.cpu().double(), int((scores.argmax(1).cpu() == labels).sum())
        best, wanted = scores.amax(1), (right + 0.5) / (len(labels) + 1)
        mean_std = max(float((best - scores.mean(1)).mean()), 1e-6)
        cold, hot = COLDEST * mean_std, HOTTEST * mean_std
        for _ in range(30):
            middle = math.sqrt(cold * hot)
            cold, hot = (middle, hot) if (scores / middle).softmax(1).amax(1).mean() > wanted else (cold, middle)
        return cls(hot, best.float().sort().values, 100 * right / len(labels))

    @property
    def knots(self) -> Tensor:
        """The best scores, and one beyond each end, so that images past the ends are still ranked."""
        low, high = self.best_scores[:1], self.best_scores[-1:]
        return torch.cat([2 * low - high, self.best_scores, 2 * high - low])


def unknown_scores(scores: Tensor, knots: Tensor) -> Tensor:
    """The share of known classes' images whose best score is higher, interpolated. On such images it is uniform."""
    gaps = (knots[1:] - knots[:-1]).clamp_min(1e-9)
    return ((knots[1:] - scores.amax(1, keepdim=True)) / gaps).clamp(0, 1).mean(1)


# torchmetrics has these two, but importing it takes longer than most evaluations.
def calibration_error(confidences: Tensor, right: Tensor) -> float:
    """The mean gap between confidence and accuracy, within each of equally wide bins."""
    gaps = confidence_bins(confidences).bincount(confidences.double() - right.double())
    return float(gaps.abs().sum() / max(len(right), 1))


def auroc(lower: Tensor, higher: Tensor) -> float:
    """The chance that one of the `higher` scores exceeds one of the `lower`. A tie counts half."""
    ranks = (torch.searchsorted(lower.sort().values, higher, side=side) for side in ("left", "right"))
    return int(sum(one.sum() for one in ranks)) / max(2 * len(lower) * len(higher), 1)


def confidence_bins(confidences: Tensor) -> Tensor:
    return (confidences * BINS).long().clamp_max(BINS - 1)
