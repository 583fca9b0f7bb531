"""AdaGauss's adapter (Rypeść et al., NeurIPS 2024): a network A with L = MSE(A(z_old), z) + the anti-collapse loss.

Each old Gaussian is fitted anew to draws that have gone through A.
"""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Annotated

import torch.nn.functional as F
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor

from cil_lightning import Embedding, Estimator, Task, ops

from .adagauss import anti_collapse, projector
from .correction import DriftCorrection, pairs_by_epoch
from .moves import Sampled


class AdapterDrift(DriftCorrection):
    def __init__(
        self,
        hidden: PositiveInt = 2048,
        epochs: PositiveInt = 100,
        lr: PositiveFloat = 0.01,
        drops: Sequence[PositiveInt] = (30, 60, 90),
        anti_collapse: NonNegativeFloat = 1,
        draws: Annotated[int, Field(ge=2)] = 10_000,
    ) -> None:
        super().__init__()
        self.hidden, self.epochs, self.lr, self.drops = hidden, epochs, lr, drops
        self.anti_collapse, self.draws = anti_collapse, draws

    def estimator(self, task: Task) -> Estimator:
        schedule = replace(task.schedule.steady("sgd", self.lr), weight_decay=5e-4, drops=self.drops)
        schedule = replace(schedule, epochs=self.epochs, paper_epochs=self.epochs)
        # Drawn now, while the ranks' generators still agree.
        start = projector(task.network.width, self.hidden).to(task.device)

        def estimate(embed: Embedding) -> Sampled:
            adapter = deepcopy(start)
            # The loss and the rate suit features that vary by about 1, which an embedding's may not.
            features = task.features(task.new_images)
            scale = (features.std() / embed(features).std()).nan_to_num(1, posinf=1)
            pairs = pairs_by_epoch(task, self.epochs, lambda rows: scale * embed(rows))
            task.minimise(adapter.parameters(), schedule, pairs, lambda x, y: self._loss(adapter(x), y), clip=1)
            return Sampled(lambda rows: adapter(scale * rows) / scale, self.draws, task.device)

        return estimate

    def _loss(self, adapted: Tensor, wanted: Tensor) -> Tensor:
        centred = ops.to_float64(adapted - adapted.mean(0))
        spread = anti_collapse(centred.T @ centred / max(len(centred) - 1, 1))
        return F.mse_loss(adapted, wanted) + self.anti_collapse * spread.float().to(adapted.device)
