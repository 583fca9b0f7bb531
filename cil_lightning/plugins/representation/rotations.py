"""Rotations as classes (PASS, Zhu et al., CVPR 2021): rotation k of class y has the label 4y + k."""

from dataclasses import replace

import torch

from cil_lightning import Batch, Demand, Plugin, Task, Trait, ops


class Rotations(Plugin):
    supplies = (Trait.ROTATIONS,)
    uses_teacher = False
    takes_known_classes = True
    online = task_free = True

    def add_demand(self, demand: Demand) -> None:
        demand.views = 4

    def begin_task(self, task: Task) -> None:
        task.network.head.set_views(4)
        task.views = ops.rotations

    def transform(self, task: Task, batch: Batch) -> Batch:
        size = batch.size
        turns = torch.arange(4, device=batch.labels.device)
        turned = replace(
            batch,
            images=ops.rotations(batch.images[:size]),
            labels=(4 * batch.classes[:size, None] + turns).flatten(),
            classes=batch.classes[:size, None].expand(-1, 4).flatten(),
            weights=batch.weights[:size, None].expand(-1, 4).flatten(),
        )
        if len(batch.labels) == size:
            return turned
        return turned.append(batch.images[size:], batch.labels[size:], batch.classes[size:], batch.weights[size:])


class FirstRotations(Rotations):
    """In the first task alone, as in EFC and AdaGauss. The head then keeps its upright outputs."""

    rules_out = (Trait.ROTATIONS,)
    task_free = False

    def add_demand(self, demand: Demand) -> None:
        demand.views = 1 if demand.task_index else 4

    def begin_task(self, task: Task) -> None:
        if task.index:
            task.network.head.drop_views()
        else:
            super().begin_task(task)

    def transform(self, task: Task, batch: Batch) -> Batch:
        return batch if task.index else super().transform(task, batch)
