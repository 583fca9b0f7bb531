"""RanPAC's ridge regression on random features (McDonnell et al., NeurIPS 2023).

With h = ReLU(z·R) and y one-hot, G = Σ h hᵀ and Q = Σ h yᵀ run over all tasks, and the weights are (G + λI)⁻¹ Q.
"""

from functools import partial
from typing import Literal

import torch
import torch.nn.functional as F
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor
from tqdm import tqdm

from cil_lightning import Classifier, ClassMap, Network, Task, Trait, ops

RIDGES = [10.0**power for power in range(-8, 9)]
FITTED_SHARE = 0.8
CHUNK = 2048
_solve = partial(ops.solve_ridge, owner="random_ridge")
# Spreads outputs between 0 and 1 enough for their softmax to read as a confidence. It changes no prediction.
SHARPNESS = 10


class RandomRidge(Classifier):
    rules_out = (Trait.GROWING_FEATURES, Trait.DRIFT_CORRECTION)  # G has no class apart, and ReLU cannot be undone.
    takes_known_classes = True
    projection: Tensor
    gram: Tensor
    sums: Tensor
    weights: Tensor

    def __init__(self, width: PositiveInt = 10_000, ridge: PositiveFloat | Literal["auto"] = "auto") -> None:
        super().__init__()
        self.width, self.ridge = width, ridge
        for name in ("projection", "gram", "sums", "weights"):
            self.register_buffer(name, torch.empty(0))

    def peak_numbers(self, counts: list[int], width: int) -> int:
        return 7 * self.width**2  # G, and three such matrices in float64.

    def forward(self, features: Tensor, network: Network) -> Tensor:
        return SHARPNESS * F.relu(features @ self.projection) @ self.weights

    def fit(self, task: Task) -> None:
        if not task.old_classes:
            self.projection = torch.randn(task.network.width, self.width).to(task.device)
            self.gram, self.sums = (self.projection.new_zeros(self.width, size) for size in (self.width, 0))
        images = task.new_images
        order = torch.randperm(len(images))
        features = task.features(images)[order]
        targets = ops.to_float64(F.one_hot(images.labels[order], task.classes).to(task.device))
        gram, sums = self._moments(features, targets)
        gram, sums = (
            gram.add_(ops.to_float64(self.gram)),
            sums + F.pad(ops.to_float64(self.sums), (0, task.new_classes)),
        )
        self.gram, self.sums = gram.float().to(task.device), sums.float().to(task.device)
        # G is stored in float32, and a ridge below its rounding error would fit that error.
        floor = max(2.0**-24 * float(torch.linalg.matrix_norm(gram)), RIDGES[0])
        ridge = self._chosen_ridge(features, targets, floor) if self.ridge == "auto" else self.ridge
        task.log("ridge", ridge)
        self.weights = _solve(gram, sums, ridge).float().to(task.device)

    def remap_classes(self, change: ClassMap, task: Task) -> None:
        """G has no class apart, so a dropped class's images go on counting as none of the others."""
        self.sums, self.weights = (change.sums(one.T).T.contiguous() for one in (self.sums, self.weights))

    def _lifted(self, features: Tensor) -> Tensor:
        return ops.to_float64(F.relu(features @ self.projection))

    def _moments(self, features: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        gram, sums = targets.new_zeros(self.width, self.width), targets.new_zeros(self.width, targets.shape[1])
        chunks = tqdm(features.split(CHUNK), "Summing random features", leave=False, delay=3, disable=None)
        for rows, wanted in zip(map(self._lifted, chunks), targets.split(CHUNK), strict=True):
            gram.addmm_(rows.T, rows)
            sums.addmm_(rows.T, wanted)
        return gram, sums

    def _chosen_ridge(self, features: Tensor, targets: Tensor, floor: float) -> float:
        """The ridge with the least squared error on a fifth of the task's own images, after fitting the others."""
        count = max(1, int(FITTED_SHARE * len(features)))
        held_out = self._lifted(features[count:])
        if count < self.width:  # The same solution from the smaller system, over images.
            fitted = self._lifted(features[:count])
            matrix, right, held_out = fitted @ fitted.T, targets[:count], held_out @ fitted.T
        else:
            matrix, right = self._moments(features[:count], targets[:count])
        ridges = [one for one in RIDGES if one >= floor] or [floor]
        errors = {
            ridge: float((held_out @ _solve(matrix, right, ridge) - targets[count:]).square().sum())
            for ridge in tqdm(ridges, "Choosing the ridge", leave=False, delay=3, disable=None)
        }
        return min(errors, key=errors.__getitem__)
