"""A full Gaussian for each class, which follows a drift correction."""

import torch
from torch import Tensor, nn

from cil_lightning import ops
from cil_lightning.core.task import Task
from cil_lightning.features.statistics import ClassStatistics


class ClassGaussians(nn.Module):
    """A mean and a covariance for each class. `update(task, statistics)` moves the old ones and takes in the new."""

    means: Tensor
    covariances: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("means", torch.empty(0))
        self.register_buffer("covariances", torch.empty(0))

    def update(self, task: Task, new: ClassStatistics) -> None:
        if move := task.move():
            for label in range(task.old_classes):
                self.means[label], self.covariances[label] = move.gaussian(
                    label, self.means[label], self.covariances[label]
                )
        covariances = torch.stack([one.float() for one in new.covariances()])
        means, covariances, known = new.means.float().to(task.device), covariances.to(task.device), len(task.revisited)
        for label, mean, covariance in zip(task.revisited, means, covariances, strict=False):
            stored = self.means[label], self.covariances[label]
            self.means[label], self.covariances[label] = task.merge_gaussian(label, stored, (mean, covariance))
        self.means = torch.cat([self.means, means[known:]])
        self.covariances = torch.cat([self.covariances, covariances[known:]])

    def roots(self, ridge: float) -> Tensor:
        """A root of each covariance with `ridge` added to its diagonal, to draw from the Gaussians."""
        diagonal = ridge * torch.eye(self.means.shape[1], device=self.means.device)
        return torch.stack([ops.root(one + diagonal) for one in self.covariances])
