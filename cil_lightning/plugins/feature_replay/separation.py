"""Each image's features and each old prototype must be more like themselves than like the others.

That is the contrastive term of MOS (Sun et al., AAAI 2025): a cross-entropy over their inner products.
"""

import torch
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor

from cil_lightning import Plugin, Step, Trait


class Separation(Plugin):
    needs = (Trait.PROTOTYPES,)
    rules_out = (Trait.GROWING_FEATURES,)
    uses_teacher = False
    takes_known_classes = True

    def __init__(self, weight: NonNegativeFloat = 0.1, temperature: PositiveFloat = 0.8) -> None:
        super().__init__()
        self.weight, self.temperature = weight, temperature

    def loss(self, step: Step) -> dict[str, Tensor]:
        means, weights = step.task.prototypes.means, step.batch.weights
        rows = torch.cat([*([means] if len(means) else []), step.features])
        padding = torch.cat([weights.new_ones(len(means)), weights]) == 0
        scores = (rows @ rows.T / self.temperature).masked_fill(padding, -1e4)
        old, new = (-scores.log_softmax(1).diagonal()).split([len(means), len(weights)])
        count = len(means) + step.sum(torch.ones_like(weights))
        return {"separation": self.weight * (old.sum() + step.sum(new)) / count}
