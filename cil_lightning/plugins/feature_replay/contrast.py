"""The prototype-involved contrastive loss (FCS, Li et al., CVPR 2024), as its authors' code computes it."""

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor

from cil_lightning import Plugin, Step, Trait
from cil_lightning.data.augment import strong_view
from cil_lightning.ops import losses
from cil_lightning.plugins.feature_replay.prototype_augmentation import noisy_prototypes


class Contrast(Plugin):
    needs = (Trait.PROTOTYPES,)
    uses_teacher = False

    def __init__(self, weight: NonNegativeFloat = 0.1, temperature: PositiveFloat = 0.07) -> None:
        super().__init__()
        self.weight, self.temperature = weight, temperature

    def loss(self, step: Step) -> dict[str, Tensor]:
        batch, network = step.batch, step.task.network
        rows = batch.size * network.head.views
        with torch.no_grad(), network.keeping_running_statistics():
            keys = network.features(step.task.views(strong_view(batch.pixels, network.view_size)))
        labels, weights = batch.labels[:rows], batch.weights[:rows]
        if step.task.old_classes:
            prototypes, prototype_labels = step.once(noisy_prototypes)
            keys, labels = torch.cat([keys, prototypes]), torch.cat([labels, prototype_labels])
            weights = F.pad(weights, (0, len(prototypes)), value=1.0)
        values = losses.contrast(step.features[:rows], batch.labels[:rows], keys, labels, weights, self.temperature)
        return {"contrast": self.weight * step.mean(values)}
