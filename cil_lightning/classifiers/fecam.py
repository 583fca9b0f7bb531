"""FeCAM's Mahalanobis classifier (Goswami et al., NeurIPS 2023)."""

import torch
import torch.nn.functional as F
from torch import Tensor

from cil_lightning import Classifier, Network, Task, Trait, ops


class Fecam(Classifier):
    rules_out = (Trait.GROWING_FEATURES,)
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
        if task.move():  # Only the means follow: a correlation matrix has lost the scale that a map would need.
            self.means = F.normalize(ops.signed_root(task.prototypes.means[: task.old_classes]), dim=1)
        means = F.normalize(ops.signed_root(task.statistics().means.float()), dim=1)
        covariances = task.statistics(embed=ops.signed_root).covariances()
        precisions = [torch.linalg.inv(ops.correlation(_shrink(_shrink(one)))).float() for one in covariances]
        self.means = torch.cat([self.means, means.to(task.device)])
        self.precisions = torch.cat([self.precisions, torch.stack(precisions).to(task.device)])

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
