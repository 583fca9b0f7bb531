"""Rotations as classes at the cost of one pass: each row gets one random quarter turn k, and the label 4y + k.

It also turns the rows that other plugins add, and the exemplars that they replay in a pass of their own.
"""

from dataclasses import replace

import torch

from cil_lightning import Batch, Plugin, Task, Trait, ops


class RandomTurns(Plugin):
    supplies = (Trait.ROTATIONS, "random_turns")
    rules_out = (Trait.ROTATIONS, Trait.PROTOTYPES, Trait.EXTRA_OUTPUTS)  # Those expect four rows an image.
    uses_teacher = False
    transform_order = 1  # after all rows are added
    takes_known_classes = True
    online = task_free = True

    def begin_task(self, task: Task) -> None:
        task.network.head.set_views(4)
        task.as_replayed = turned

    def transform(self, task: Task, batch: Batch) -> Batch:
        return turned(batch)


def turned(batch: Batch) -> Batch:
    rows = torch.arange(len(batch.labels), device=batch.labels.device)
    turns = torch.randint(4, rows.shape, device=rows.device)
    return replace(batch, images=ops.rotations(batch.images)[4 * rows + turns], labels=4 * batch.classes + turns)
