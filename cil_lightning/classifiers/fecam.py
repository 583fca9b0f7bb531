"""FeCAM's Mahalanobis classifier (Goswami et al., NeurIPS 2023)."""

import torch
import torch.nn.functional as F
from torch import Tensor

from cil_lightning.classifiers.base import Classifier
from cil_lightning.core.learner import Learner
from cil_lightning.nets.network import Network
from cil_lightning.ops.gaussians import signed_root
from cil_lightning.ops.moments import Moments


class Fecam(Classifier):
    rules_out = ("growing_features",)
    means: Tensor
    precisions: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("means", torch.empty(0))
        self.register_buffer("precisions", torch.empty(0))

    def peak_numbers(self, classes: int, width: int) -> int:
        return 2 * classes * width**2  # Appending copies them.

    def fit(self, learner: Learner) -> None:
        task = learner.task
        features, labels = task.features(task.new_images), task.new_images.labels.to(task.device)
        means, precisions = [], []
        for label in range(task.old_classes, task.classes):
            members = features[labels == label]
            moments = Moments(features.shape[1], task.device)
            moments.add(signed_root(members))
            _, _, covariance = moments.finish(lambda sums: sums)
            means.append(F.normalize(signed_root(members.mean(0)), dim=0))
            precisions.append(torch.linalg.inv(_correlation(_shrink(_shrink(covariance)))).float())
        self.means = torch.cat([self.means, torch.stack(means)])
        self.precisions = torch.cat([self.precisions, torch.stack(precisions)])

    def forward(self, features: Tensor, network: Network) -> Tensor:
        offsets = F.normalize(signed_root(features[0]), dim=1) - self.means[:, None]
        # Unit vectors vary about 1/d along an axis; the factor d turns distances into log-likelihoods' scale.
        return -(offsets @ self.precisions * offsets).sum(2).T * (offsets.shape[2] / 2)


def _shrink(covariance: Tensor) -> Tensor:
    size = len(covariance)
    identity = torch.eye(size, dtype=covariance.dtype, device=covariance.device)
    on = covariance.trace() / size
    off = (covariance.sum() - covariance.trace()) / max(size * (size - 1), 1)
    # The floor gives a class of one image the identity.
    return covariance + on.clamp_min(1e-9) * identity + off * (1 - identity)


def _correlation(covariance: Tensor) -> Tensor:
    deviations = covariance.diagonal().sqrt()
    return covariance / torch.outer(deviations, deviations)
