"""Linear maps from the teacher's features to the network's, without a bias."""

from dataclasses import replace
from typing import Literal

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import nn

from cil_lightning import Embedding, Estimator, Task, ops, unchanged

from .correction import DriftCorrection, feature_pairs, pairs_by_epoch
from .moves import Linear


class LearnedDrift(DriftCorrection):
    """LDC (Gomez-Villa et al., ECCV 2024): by Adam on the squared error.

    That code starts at random. So does `auto` if the fit has the steps and images to forget its start, and if no
    whitening will magnify what is left of it. Otherwise it starts at the identity.
    """

    def __init__(
        self, epochs: PositiveInt = 20, lr: PositiveFloat = 0.001, start: Literal["auto", "random"] = "auto"
    ) -> None:
        super().__init__()
        self.epochs, self.lr, self.start = epochs, lr, start

    def estimator(self, task: Task) -> Estimator:
        schedule = replace(task.schedule.steady("adam", self.lr), epochs=self.epochs)
        count, width = len(task.new_images), task.network.width
        ample = count >= 2 * width and self.epochs * count / schedule.batch_size >= 300
        # Drawn now, while the ranks' generators still agree.
        start = nn.Linear(width, width, bias=False).to(task.device).weight

        def estimate(embed: Embedding) -> Linear:
            random = self.start == "random" or (ample and embed is unchanged)
            matrix = nn.Parameter(start.T.contiguous() if random else torch.eye(width, device=task.device))
            pairs = pairs_by_epoch(task, self.epochs, embed)
            task.minimise([matrix], schedule, pairs, lambda before, after: F.mse_loss(before @ matrix, after))
            return Linear(matrix.detach())

        return estimate


class LeastSquaresDrift(DriftCorrection):
    """DPCR (He et al., ICML 2025): in closed form. A direction that the new images lack stays as it is.

    A map from fewer than twice as many images as features would fit their noise. Its ridge then grows by `shrinkage`
    times their mean squared length.
    """

    def __init__(self, ridge: PositiveFloat = 1e-9, shrinkage: NonNegativeFloat = 0) -> None:
        super().__init__()
        self.ridge, self.shrinkage = ridge, shrinkage

    def estimator(self, task: Task) -> Estimator:
        pairs = feature_pairs(task)

        def estimate(embed: Embedding) -> Linear:
            before, after = (ops.to_float64(embed(one)) for one in pairs)
            count, width = before.shape
            ridge = self.ridge + (count < 2 * width) * self.shrinkage * before.square().sum() / count
            pull = ridge * torch.eye(width).to(before)
            return Linear(torch.linalg.solve(before.T @ before + pull, before.T @ after + pull))

        return estimate
