"""Blends of two of a task's classes as classes of their own, for one task (the base of FCS, Li et al., CVPR 2024)."""

import math

import torch
from pydantic import PositiveInt

from cil_lightning import Batch, Demand, Plugin, Task, Trait


class MixedPairs(Plugin):
    supplies = (Trait.EXTRA_OUTPUTS,)
    uses_teacher = False
    takes_known_classes = True
    online = True

    def __init__(self, times: PositiveInt = 4) -> None:
        super().__init__()
        self.times = times

    def add_demand(self, demand: Demand) -> None:
        demand.extra_rows += self.times
        demand.extra_outputs.append((math.comb(demand.new_classes, 2), "add method.without=[mixed_pairs]"))

    def begin_task(self, task: Task) -> None:
        task.network.head.add_outputs(math.comb(len(task.present_classes), 2))

    def transform(self, task: Task, batch: Batch) -> Batch:
        size, device = batch.size, batch.images.device
        # The upright rows are every fourth once the rotations have been added, and the first ones until then.
        stride = task.network.head.views if len(batch.labels) > size else 1
        first = (torch.arange(size, device=device) * stride).repeat(self.times)
        second = torch.rand(self.times, size, device=device).argsort(1).flatten() * stride

        # Beta(20, 20) is one sum of 20 exponential draws over the total of two.
        sums = torch.empty(2, len(first), 1, 1, 1, 20, device=device).exponential_().sum(-1)
        share = sums[0] / sums.sum(0)
        share = torch.where((share - 0.5).abs() > 0.1, 0.5, share)
        images = torch.lerp(batch.images[second], batch.images[first], share)

        places = (task.present.cumsum(0) * task.present - 1)[batch.classes]  # among the task's classes, or -1
        a, b = torch.maximum(places[first], places[second]), torch.minimum(places[first], places[second])
        # Other pairs stay in the batch at weight 0, which keeps its shape fixed.
        valid = (a > b) & (b >= 0)
        labels = valid * (task.classes * task.network.head.views + a * (a - 1) // 2 + b)
        return batch.append(images, labels, batch.classes[first], valid * batch.weights[first] * batch.weights[second])
