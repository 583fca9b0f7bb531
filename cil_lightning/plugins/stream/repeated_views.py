"""Each drawn image enters its step several times, under independent augmentations."""

from dataclasses import replace

import torch
from pydantic import PositiveInt

from cil_lightning import Batch, Demand, Plugin, Task


class RepeatedViews(Plugin):
    uses_teacher = False
    transform_order = -1  # before any rows are added
    takes_known_classes = True
    online = task_free = True

    def __init__(self, copies: PositiveInt = 2) -> None:
        super().__init__()
        self.copies = copies

    def add_demand(self, demand: Demand) -> None:
        demand.extra_rows += self.copies - 1

    def transform(self, task: Task, batch: Batch) -> Batch:
        repeated = batch.take(torch.arange(batch.size, device=task.device).repeat(self.copies))
        return replace(repeated, images=task.augment(repeated.pixels))
