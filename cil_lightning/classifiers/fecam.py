"""FeCAM's Mahalanobis classifier (Goswami et al., NeurIPS 2023)."""

import torch
import torch.nn.functional as F
from torch import Tensor

from cil_lightning import Classifier, Network, Task, Trait, ops


class Fecam(Classifier):
    rules_out = (Trait.GROWING_FEATURES,)
    takes_known_classes = True
    class_tensors = ("means", "precisions")
    means: Tensor
    precisions: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("means", torch.empty(0))
        self.register_buffer("precisions", torch.empty(0))

    def peak_numbers(self, counts: list[int], width: int) -> int:
        return 2 * len(counts) * width**2  # Appending copies them.

    def fit(self, task: Task) -> None:
        means = F.normalize(ops.signed_root(task.statistics().means.float()), dim=1).to(task.device)
        self.means = task.merge(self.means, means)
        self.means[task.revisited] = F.normalize(self.means[task.revisited], dim=1)
        if task.move():  # Only the means follow: a correlation matrix has lost the scale that a map would need.
            old = task.old_classes
            self.means[:old] = F.normalize(ops.signed_root(task.prototypes.means[:old]), dim=1)
        self.precisions = torch.cat([self.precisions, means.new_zeros(task.new_classes, *[means.shape[1]] * 2)])
        statistics = task.statistics(embed=ops.signed_root)
        for label, covariance in zip(statistics.classes, statistics.covariances(), strict=True):
            correlation = ops.correlation(_shrink(_shrink(covariance)))
            if label < task.old_classes:
                correlation = torch.linalg.inv(ops.to_float64(self.precisions[label])).lerp(
                    correlation, task.new_share(label)
                )
            self.precisions[label] = torch.linalg.inv(correlation).float().to(task.device)

    def forward(self, features: Tensor, network: Network) -> Tensor:
        offsets = F.normalize(ops.signed_root(features), dim=1) - self.means[:, None]
        # Unit vectors vary about 1/d along an axis; the factor d turns distances into log-likelihoods' scale.
        return -(offsets @ self.precisions * offsets).sum(2).T * (offsets.shape[2] / 2)


def _shrink(covariance: Tensor) -> Tensor:
    size = len(covariance)
    identity = torch.eye(size, dtype=covariance.dtype, device=covariance.device)
    on = covariance.trace() / size
    off = (covariance.sum() - covariance.trace()) / max(size * (size - 1), 1)
    # The floor gives a class of one image the identity.
    return covariance + on.clamp_min(1e-9) * identity + off * (1 - identity)
