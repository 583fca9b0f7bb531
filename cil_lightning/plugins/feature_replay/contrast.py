"""The prototype-involved contrastive loss (FCS, Li et al., CVPR 2024), as its authors' code computes it."""

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor

from cil_lightning import Plugin, Step, Trait, ops

from .prototype_augmentation import noisy_prototypes


class Contrast(Plugin):
    needs = (Trait.PROTOTYPES,)
    uses_teacher = False
    takes_known_classes = True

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
        values = contrast(step.features[:rows], batch.labels[:rows], keys, labels, weights, self.temperature)
        return {"contrast": self.weight * step.mean(values)}


@ops.compilable
def strong_view(pixels: Tensor, size: int) -> Tensor:
    """The second view of contrastive learning, with MoCo's strengths."""
    images = ops.resized_crop(ops.to_unit_range(pixels), size, 0.2, flip=True)
    images = torch.where(ops.uniform(images, 0, 1, 1, 1, 1) < 0.2, ops.grey(images), images)
    return ops.jitter(images, 0.4)


@ops.compilable
def contrast(
    queries: Tensor, labels: Tensor, keys: Tensor, key_labels: Tensor, key_weights: Tensor, temperature: float
) -> Tensor:
    """Mean over positives p of log(1 + Σ over negatives n of exp(s_n − s_p)). Query i's own key i counts twice."""
    similarity = F.normalize(queries, dim=1) @ F.normalize(keys, dim=1).T / temperature
    same = labels[:, None] == key_labels[None]
    positives = (same + torch.eye(len(queries), len(keys), device=queries.device)) * key_weights
    # A finite mask keeps the gradient defined for a query with no negative.
    negatives = similarity.masked_fill(same | (key_weights == 0), -1e9).logsumexp(1, keepdim=True)
    return (positives * F.softplus(negatives - similarity)).sum(1) / positives.sum(1).clamp_min(1)
