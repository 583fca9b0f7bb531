"""The nearest class mean of L2-normalised features (iCaRL, Rebuffi et al., CVPR 2017)."""

import torch
import torch.nn.functional as F
from torch import Tensor

from cil_lightning import Classifier, Network, Task

# Spreads cosines enough for their softmax to read as a confidence. It changes no prediction.
SHARPNESS = 20


class NearestMean(Classifier):
    """Means are those of the exemplars, anew after each task, or else of each class's images when it was learned.

    Without `unit_features`, features are averaged before they are normalised, as in SimpleCIL.
    """

    means: Tensor

    def __init__(self, from_memory: bool = False, unit_features: bool = True) -> None:
        super().__init__()
        self.from_memory, self.unit_features = from_memory, unit_features
        self.register_buffer("means", torch.empty(0, 0))

    def fit(self, task: Task) -> None:
        images = task.memory.images if self.from_memory else task.new_images
        statistics = task.statistics(images, F.normalize if self.unit_features else None)
        means = F.normalize(statistics.means, dim=1).float().to(task.device)
        earlier = F.pad(self.means, (0, means.shape[1] - self.means.shape[1]))
        self.means = means if self.from_memory else torch.cat([earlier, means])

    def forward(self, features: Tensor, network: Network) -> Tensor:
        # Between unit vectors the nearest has the largest inner product.
        return SHARPNESS * F.normalize(features, dim=1) @ self.means.T
