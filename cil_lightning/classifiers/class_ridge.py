"""DPCR's classifier (He et al., ICML 2025): ridge regression from each class's own moments.

Row c is n_c·μ_c·(Σ over classes of Σ zᵀz + γI)⁻¹, at length 1. As in the authors' code, a class's moments are those of
augmented images in its own task, and of plain ones afterwards.
"""

import torch
import torch.nn.functional as F
from pydantic import PositiveFloat
from torch import Tensor

from cil_lightning import ClassGaussians, Classifier, ClassMap, Network, Task, Trait, ops


class ClassRidge(Classifier):
    rules_out = (Trait.GROWING_FEATURES,)
    takes_known_classes = True
    class_tensors = ("gaussians.means", "gaussians.covariances", "counts")
    counts: Tensor
    weights: Tensor

    def __init__(self, ridge: PositiveFloat = 200) -> None:
        super().__init__()
        self.ridge = ridge
        self.gaussians = ClassGaussians()
        self.register_buffer("counts", torch.empty(0))
        self.register_buffer("weights", torch.empty(0))

    def peak_numbers(self, counts: list[int], width: int) -> int:
        return 2 * len(counts) * width**2  # Appending copies them.

    def fit(self, task: Task) -> None:
        old, images = task.old_classes, task.new_images
        self.gaussians.update(task, task.statistics())
        self.counts = F.pad(self.counts, (0, task.new_classes)) + images.counts(task.classes).to(task.device)
        images = images[images.labels >= old]
        features = ops.to_float64(task.augmented_features(images))
        gram, sums = features.T @ features, features.T @ F.one_hot(images.labels, task.classes).to(features)
        for label in range(old):
            count, mean = float(self.counts[label]), ops.to_float64(self.gaussians.means[label])
            gram += (count - 1) * ops.to_float64(self.gaussians.covariances[label]) + count * torch.outer(mean, mean)
            sums[:, label] = count * mean
        self.weights = (
            F.normalize(ops.solve_ridge(gram, sums, self.ridge, "class_ridge"), dim=0).float().to(task.device)
        )

    def remap_classes(self, change: ClassMap, task: Task) -> None:
        super().remap_classes(change, task)
        self.weights = self.weights[:, change.firsts]

    def forward(self, features: Tensor, network: Network) -> Tensor:
        return features @ self.weights
