"""One mean feature a class, and the radius of the cloud about it (PASS, Zhu et al., CVPR 2021)."""

from collections.abc import Callable

import torch
from torch import Tensor, nn


class Prototypes(nn.Module):
    means: Tensor
    variances: Tensor
    radius: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("means", torch.empty(0, features))
        self.register_buffer("variances", torch.empty(0))
        self.register_buffer("radius", torch.empty(0))
        self.stop_following()

    def add(self, features: Tensor, labels: Tensor) -> None:
        groups = [features[labels == label] for label in labels.unique()]
        variances = [group.var(0, correction=min(1, len(group) - 1)).mean() for group in groups]
        self.means = torch.cat([self.means, torch.stack([group.mean(0) for group in groups])])
        self.variances = torch.cat([self.variances, torch.stack(variances)])
        self.radius = self.variances.mean().sqrt()

    def draw(self, count: int, classes: int) -> tuple[Tensor, Tensor]:
        """Features from the clouds of classes drawn uniformly among the first `classes`, and those classes."""
        drawn = torch.randint(classes, (count,), device=self.means.device)
        means = self.means[drawn]
        return means + self.radius * torch.randn_like(means), drawn

    def follow(self, transport: Callable[[Tensor], Tensor]) -> None:
        """For this task, `transport` carries the teacher's features to the student's."""
        self._transport = [transport]  # in a list, so that a module is not adopted as a child

    def stop_following(self) -> None:
        self.follow(lambda features: features)

    @torch.no_grad()
    def moved(self, features: Tensor) -> Tensor:
        return self._transport[0](features)
