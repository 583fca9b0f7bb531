"""The nearest class mean of L2-normalised features (iCaRL, Rebuffi et al., CVPR 2017)."""

import torch
import torch.nn.functional as F
from torch import Tensor

from cil_lightning.classifiers.base import Classifier
from cil_lightning.core.learner import Learner
from cil_lightning.nets.network import Network

# Spreads cosines enough for their softmax to read as a confidence. It changes no prediction.
SHARPNESS = 20


class NearestMean(Classifier):
    """Means are those of the exemplars, anew after each task, or else of each class's images when it was learned."""

    means: Tensor

    def __init__(self, from_memory: bool = False) -> None:
        super().__init__()
        self.from_memory = from_memory
        self.register_buffer("means", torch.empty(0, 0))

    def fit(self, learner: Learner) -> None:
        task = learner.task
        images = task.memory.images if self.from_memory else task.new_images
        features, labels = F.normalize(task.features(images), dim=1), images.labels.to(task.device)
        means = F.normalize(torch.stack([features[labels == label].mean(0) for label in labels.unique()]), dim=1)
        earlier = F.pad(self.means, (0, means.shape[1] - self.means.shape[1]))
        self.means = means if self.from_memory else torch.cat([earlier, means])

    def forward(self, features: Tensor, network: Network) -> Tensor:
        # Between unit vectors the nearest has the largest inner product.
        return SHARPNESS * F.normalize(features[0], dim=1) @ self.means.T
