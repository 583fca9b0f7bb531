"""One mean feature a class, and the radius of the cloud about it (PASS, Zhu et al., CVPR 2021)."""

import torch
from torch import Tensor, nn

from cil_lightning.data.class_map import ClassMap


class Prototypes(nn.Module):
    """Each class's mean feature and variance, and one radius for all."""

    means: Tensor
    variances: Tensor
    radius: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("means", torch.empty(0, features))
        self.register_buffer("variances", torch.empty(0))
        self.register_buffer("radius", torch.empty(0))

    def add(self, features: Tensor, labels: Tensor) -> None:
        """Append the classes that have no prototype yet."""
        if found := [_moments(features[labels == label]) for label in labels.unique() if label >= len(self.means)]:
            means, variances = zip(*found, strict=True)
            # A plugin may have changed the features' width before the first ones come.
            self.means = torch.stack([*self.means, *means])
            self.variances = torch.cat([self.variances, torch.stack(variances)])
            self.radius = self.variances.mean().sqrt()

    def revisit(self, label: int, features: Tensor, share: float) -> None:
        """Take in more images of a class, which are that share of all it has had."""
        mean, variance = _moments(features)
        between = (1 - share) * (mean - self.means[label]).square().mean()
        self.variances[label].lerp_(variance + between, share)
        self.means[label].lerp_(mean, share)
        self.radius = self.variances.mean().sqrt()

    def remap_classes(self, change: ClassMap) -> None:
        if len(self.means):
            self.means, self.variances = change.means(self.means), change.means(self.variances)


def _moments(features: Tensor) -> tuple[Tensor, Tensor]:
    return features.mean(0), features.var(0, correction=min(1, len(features) - 1)).mean()
