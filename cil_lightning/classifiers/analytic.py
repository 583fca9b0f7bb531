"""ACIL's ridge regression on random features (Zhuang et al., NeurIPS 2022). Its recursion equals these sums.

It differs from `random_ridge` in its small, fixed ridge, for which the sums must stay in float64.
"""

import torch
import torch.nn.functional as F
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn

from cil_lightning import Classifier, ClassMap, Network, Task, Trait, ops

from .random_ridge import CHUNK, SHARPNESS


class Analytic(Classifier):
    rules_out = (Trait.GROWING_FEATURES, Trait.DRIFT_CORRECTION)
    takes_known_classes = True
    host_tensors = ("sums",)
    projection: Tensor
    weights: Tensor

    def __init__(self, width: PositiveInt = 8192, ridge: PositiveFloat = 0.1) -> None:
        super().__init__()
        self.width, self.ridge = width, ridge
        self.register_buffer("projection", torch.empty(0))
        self.register_buffer("weights", torch.empty(0))
        self.sums: list[Tensor] = []  # Σ hᵀh and Σ hᵀy, on the host, since not every device has float64

    def peak_numbers(self, counts: list[int], width: int) -> int:
        return 6 * self.width**2  # Three matrices in float64.

    def forward(self, features: Tensor, network: Network) -> Tensor:
        return SHARPNESS * F.relu(features @ self.projection) @ self.weights

    def remap_classes(self, change: ClassMap, task: Task) -> None:
        self.sums[1], self.weights = (change.sums(one.T).T.contiguous() for one in (self.sums[1], self.weights))

    def fit(self, task: Task) -> None:
        if not task.old_classes:
            self.projection = (
                nn.Linear(task.network.width, self.width, bias=False).weight.T.contiguous().to(task.device)
            )
            self.sums = [torch.zeros(self.width, size, dtype=torch.float64) for size in (self.width, 0)]
        projection, images = ops.to_float64(self.projection), task.new_images
        gram, right = (one.to(projection.device) for one in self.sums)
        right = F.pad(right, (0, task.new_classes))
        for rows, labels in zip(task.features(images).split(CHUNK), images.labels.split(CHUNK), strict=True):
            lifted = F.relu(ops.to_float64(rows) @ projection)
            gram.addmm_(lifted.T, lifted)
            right.addmm_(lifted.T, F.one_hot(labels, task.classes).to(lifted))
        self.weights = ops.solve_ridge(gram, right, self.ridge, "analytic").float().to(task.device)
        self.sums = [gram.cpu(), right.cpu()]
