"""Rotations as classes (PASS, Zhu et al., CVPR 2021): rotation k of class y has the label 4y + k."""

import torch

from cil_lightning.core.plugin import Demand, Plugin
from cil_lightning.core.step import Batch
from cil_lightning.core.task import Task
from cil_lightning.ops.geometry import rotations


class Rotations(Plugin):
    def add_demand(self, demand: Demand) -> None:
        demand.views = 4

    def begin_task(self, task: Task) -> None:
        task.network.head.set_views(4)

    def transform(self, task: Task, batch: Batch) -> Batch:
        size = batch.size
        turns = torch.arange(4, device=batch.labels.device)
        turned = Batch(
            images=rotations(batch.images[:size]),
            labels=(4 * batch.classes[:size, None] + turns).flatten(),
            classes=batch.classes[:size, None].expand(-1, 4).flatten(),
            weights=batch.weights[:size, None].expand(-1, 4).flatten(),
            pixels=batch.pixels,
        )
        if len(batch.labels) == size:
            return turned
        return turned.append(batch.images[size:], batch.labels[size:], batch.classes[size:], batch.weights[size:])
