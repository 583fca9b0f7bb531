"""MG-CLIP's classifier (Huang et al., ICCV 2025): the names' answer, mixed with that of a cosine head on the images.

A task's rows start at its classes' means, and then train against each other alone. As in the authors' code, the head's
cosines are not scaled, and the names' probabilities pass a second softmax.
"""

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor

from cil_lightning import Classifier, Network, Task, Trait

from .nearest_mean import SHARPNESS


class NamesAndImages(Classifier):
    """The head's softmax weighs `weight` times as much as the names'."""

    needs = (Trait.CLASS_TEXTS,)
    rules_out = (Trait.GROWING_FEATURES,)
    follows_drift = False
    class_tensors = ("rows",)
    rows: Tensor

    def __init__(
        self,
        weight: NonNegativeFloat = 4,
        epochs: NonNegativeInt = 3,
        lr: PositiveFloat = 5e-4,
        batch_size: PositiveInt = 64,
    ) -> None:
        super().__init__()
        self.weight, self.epochs, self.lr, self.batch_size = weight, epochs, lr, batch_size
        self.register_buffer("rows", torch.empty(0))

    def fit(self, task: Task) -> None:
        points = F.normalize(task.network.texts.project(task.features(task.new_images))).cpu()
        labels = task.new_images.labels - task.old_classes
        rows = torch.stack([points[labels == label].mean(0) for label in range(task.new_classes)]).requires_grad_()
        # Its own generator, since ranks draw different amounts from the global one when they augment.
        orders = (
            torch.randperm(len(labels), generator=torch.Generator().manual_seed(one)) for one in range(self.epochs)
        )
        batches = [batch for order in orders for batch in order.split(self.batch_size)]
        optimiser = torch.optim.Adam([rows], self.lr)
        rate = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, len(batches), self.lr / 100)
        for batch in batches:
            with torch.enable_grad():
                F.cross_entropy(points[batch] @ F.normalize(rows).T, labels[batch]).backward()
            optimiser.step()
            optimiser.zero_grad()
            rate.step()
        self.rows = torch.cat([self.rows, F.normalize(rows.detach()).to(self.rows.device)])

    def forward(self, features: Tensor, network: Network) -> Tensor:
        by_names = network.texts(features).softmax(1).softmax(1)
        by_images = (F.normalize(network.texts.project(features)) @ self.rows.T).softmax(1)
        return SHARPNESS * ((by_names + self.weight * by_images) / (1 + self.weight)).log()
