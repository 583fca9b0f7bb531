"""The distance of unit features to each class's unit mean, under its shrunk correlation matrix, as in AdaGauss and APR.

It is FeCAM's rule without the root. It keeps the covariances themselves, so that they can follow a drift correction.
"""

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor

from cil_lightning import ClassGaussians, Classifier, Images, Network, Task, Trait, ops


class Mahalanobis(Classifier):
    """A covariance gains `diagonal` times its mean variance on the diagonal, and `off_diagonal` times the mean of its
    other entries elsewhere. With `mirror`, each image also counts mirrored.
    """

    rules_out = (Trait.GROWING_FEATURES,)
    takes_known_classes = True
    class_tensors = ("gaussians.means", "gaussians.covariances", "precisions")
    precisions: Tensor

    def __init__(self, diagonal: PositiveFloat = 3, off_diagonal: NonNegativeFloat = 0, mirror: bool = False) -> None:
        super().__init__()
        self.diagonal, self.off_diagonal, self.mirror = diagonal, off_diagonal, mirror
        self.gaussians = ClassGaussians()
        self.register_buffer("precisions", torch.empty(0), persistent=False)
        self.register_load_state_dict_post_hook(lambda module, _: module.invert())

    def peak_numbers(self, counts: list[int], width: int) -> int:
        return 3 * len(counts) * width**2

    def fit(self, task: Task) -> None:
        images = task.new_images
        if self.mirror:
            images += Images.of(images.pixels().flip(2), images.labels)
        self.gaussians.update(task, task.statistics(images))
        self.invert()

    def invert(self) -> None:
        self.precisions = torch.empty_like(self.gaussians.covariances)
        for precision, covariance in zip(self.precisions, self.gaussians.covariances, strict=True):
            precision.copy_(torch.linalg.inv(ops.correlation(self._shrunk(ops.to_float64(covariance)))).float())

    def forward(self, features: Tensor, network: Network) -> Tensor:
        offsets = F.normalize(features, dim=1) - F.normalize(self.gaussians.means, dim=1)[:, None]
        # Unit vectors vary about 1/d along an axis; the factor d turns distances into log-likelihoods' scale.
        return -(offsets @ self.precisions * offsets).sum(2).T * (offsets.shape[2] / 2)

    def _shrunk(self, covariance: Tensor) -> Tensor:
        identity = torch.eye(len(covariance), dtype=covariance.dtype, device=covariance.device)
        others = covariance * (1 - identity)
        # The floor gives a class of one image the identity. As in APR, dead features do not count in the second mean.
        on, off = covariance.diagonal().mean().clamp_min(1e-9), others.sum() / (others != 0).sum().clamp_min(1)
        return covariance + self.diagonal * on * identity + self.off_diagonal * off * (1 - identity)
