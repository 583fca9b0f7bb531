"""EASE's classifier (Zhou et al., CVPR 2024, eq. 9 to 12): cosines to class means, in one subspace for each task.

An old class has no mean in a later subspace. It borrows those of the classes that have one, weighed by the softmax of
their likeness to it in its own.
"""

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat
from torch import Tensor

from cil_lightning import Classifier, Network, Task

from .nearest_mean import SHARPNESS


class SubspaceMeans(Classifier):
    """A class's own subspace weighs 1, and the others `other_weight` in all."""

    needs = ("subspaces",)
    class_tensors = ("means", "tasks")
    means: Tensor  # classes×subspaces×width
    tasks: Tensor  # of each class

    def __init__(self, other_weight: NonNegativeFloat = 0.1) -> None:
        super().__init__()
        self.other_weight = other_weight
        self.register_buffer("means", torch.empty(0))
        self.register_buffer("tasks", torch.empty(0, dtype=torch.long))

    def fit(self, task: Task) -> None:
        new = task.statistics().means.float().to(task.device).unflatten(1, (task.index + 1, -1))
        means = torch.cat([F.pad(self.means, (0, 0, 0, 1)), new]) if task.index else new
        tasks = torch.cat([self.tasks, self.tasks.new_full((task.new_classes,), task.index)])
        for own in range(task.index):
            for later in range(own + 1, task.index + 1):
                lenders = means[tasks >= later]
                likeness = F.normalize(means[tasks == own, own], dim=1) @ F.normalize(lenders[:, own], dim=1).T
                means[tasks == own, later] = likeness.softmax(1) @ lenders[:, later]
        self.means, self.tasks = means, tasks

    def forward(self, features: Tensor, network: Network) -> Tensor:
        subspaces = self.means.shape[1]
        own = self.tasks[:, None] == torch.arange(subspaces, device=features.device)
        weights = torch.where(own, 1.0, self.other_weight / max(subspaces - 1, 1))
        points = F.normalize(features.unflatten(1, (subspaces, -1)), dim=2)
        return SHARPNESS * points.flatten(1) @ (weights[:, :, None] * F.normalize(self.means, dim=2)).flatten(1).T
