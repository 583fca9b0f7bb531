"""Semantic drift compensation (Yu et al., CVPR 2020): a class moves by the mean drift of new images near it.

An image weighs exp(−‖z_old − μ‖² / 2σ²) + floor. The floor and the raw features are those of ADC's rerun.
"""

import torch
from pydantic import NonNegativeFloat, PositiveFloat

from cil_lightning import Estimator, Task

from .correction import DriftCorrection, feature_pairs
from .moves import Shift


class WeightedDrift(DriftCorrection):
    def __init__(self, sigma: PositiveFloat = 0.3, floor: NonNegativeFloat = 1e-5) -> None:
        super().__init__()
        self.sigma, self.floor = sigma, floor

    def estimator(self, task: Task) -> Estimator:
        before, after = feature_pairs(task)
        exponents = -torch.cdist(task.prototypes.means[: task.old_classes], before).square() / (2 * self.sigma**2)
        weights = exponents.logaddexp(exponents.new_tensor(self.floor).log()).softmax(1)
        return lambda embed: Shift(weights @ (embed(after) - embed(before)))
