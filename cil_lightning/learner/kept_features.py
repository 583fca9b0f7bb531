"""The features of a stage's images, where every step would compute the same ones again."""

from dataclasses import dataclass

import torch
from torch import Tensor

from cil_lightning.config.traits import Trait
from cil_lightning.core.plan import Stage
from cil_lightning.core.task import Task


@dataclass(frozen=True)
class KeptFeatures:
    ids: Tensor  # in rising order
    rows: Tensor

    @classmethod
    def of(cls, task: Task, stage: Stage) -> "KeptFeatures | None":
        network, images = task.network, stage.images
        trains = any(one.requires_grad for one in network.backbones.parameters())
        fixed = Trait.FROZEN_BACKBONE in task.traits and not (trains or network.extensions or stage.network)
        if stage.augment or not fixed or task.watched or not len(images) or images.ids.min() < 0:
            return None
        ids, order = images.ids.to(task.device).sort()
        return cls(ids, task.features(images)[order])

    def __getitem__(self, ids: Tensor) -> Tensor:
        return self.rows[torch.searchsorted(self.ids, ids)]
