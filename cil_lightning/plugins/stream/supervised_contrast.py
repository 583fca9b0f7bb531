"""SCR (Mai et al., CVPR Workshops 2021): the supervised contrastive loss takes the place of the cross-entropy.

Each row and a strongly augmented copy pass a projector of two layers. After each task, the exemplars get one more epoch
at `review` times the rate. The head does not train, so predict by the exemplars' features.
"""

from dataclasses import replace
from functools import partial

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from cil_lightning import Batch, Demand, Network, Plugin, Step, Task, Trait, ops

REVIEW_BATCH = 100


class SupervisedContrast(Plugin):
    supplies = (Trait.MAIN_LOSS,)
    rules_out = (Trait.MAIN_LOSS, Trait.HEAD, Trait.GROWING_FEATURES)
    uses_teacher = False
    takes_known_classes = True
    online = task_free = True
    class_tensors = ()

    def __init__(
        self, temperature: PositiveFloat = 0.1, width: PositiveInt = 128, review: NonNegativeFloat = 0.1
    ) -> None:
        super().__init__()
        self.temperature, self.width, self.review = temperature, width, review

    def add_demand(self, demand: Demand) -> None:
        demand.extra_rows = 2 * demand.extra_rows + 1

    def begin_task(self, task: Task) -> None:
        if not task.index:
            features = task.network.width
            self.projector = nn.Sequential(nn.Linear(features, features), nn.ReLU(), nn.Linear(features, self.width))

    def loss(self, step: Step) -> dict[str, Tensor]:
        step.replace_cross_entropy(None)
        # As in the authors' code, a step that replays learns nothing while the memory is empty.
        replayed = step.batch.weights[step.batch.size :]
        begun = replayed.amax() if len(replayed) else 1
        return {"contrast": begun * step.mean(self._losses(step.network, step.batch, step.features))}

    def end_task(self, task: Task) -> None:
        if not (self.review and len(exemplars := task.exemplars)):
            return
        network, schedule = task.network, task.schedule
        schedule = replace(schedule.second_stage(1, self.review), epochs=1, batch_size=REVIEW_BATCH, warmup=0)
        losses = partial(self._losses, network)
        task.fit(nn.ModuleList([network, self.projector]), exemplars, losses, schedule)

    def _losses(self, network: Network, batch: Batch, features: Tensor | None = None) -> Tensor:
        """Of each row, the mean of its own and its copy's."""
        features = network.features(batch.images) if features is None else features
        points = F.normalize(self.projector(torch.cat([features, network.features(strong_view(batch.images))])), dim=1)
        labels, real = batch.labels.repeat(2), batch.weights.repeat(2) > 0
        others = real & ~torch.eye(len(points), dtype=torch.bool, device=points.device)
        values = contrastive_losses(points @ points.T / self.temperature, labels[:, None] == labels, others)
        return values.view(2, -1).mean(0)


def strong_view(images: Tensor) -> Tensor:
    images = ops.resized_crop(images, images.shape[-1], 0.2, flip=True)
    images = torch.where(ops.uniform(images, 0, 1, 1, 1, 1) < 0.8, ops.jitter(images, 0.4, 0.1), images)
    return torch.where(ops.uniform(images, 0, 1, 1, 1, 1) < 0.2, ops.grey(images), images)


def contrastive_losses(similarities: Tensor, same: Tensor, counted: Tensor) -> Tensor:
    """For each row, the mean of −log softmax over its counted columns of the same class."""
    positives = same & counted
    # A finite mask keeps the gradient defined for a row without a partner.
    logs = similarities.masked_fill(~counted, -1e9).log_softmax(1)
    return -(logs * positives).sum(1) / positives.sum(1).clamp_min(1)
