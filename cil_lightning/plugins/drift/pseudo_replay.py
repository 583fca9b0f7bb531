"""Adversarial pseudo-replay (Honda, WACV 2026): each batch gains new images pushed towards noisy old prototypes.

They have no label, and so act only through a distillation. A class's candidates are the views nearest to it.
"""

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor

from cil_lightning import Batch, Demand, Plan, Plugin, Step, Task, Trait, ops

from .attack import nearest_views, pushed


class PseudoReplay(Plugin):
    needs = (Trait.PROTOTYPES,)
    rules_out = (Trait.OLD_IMAGES, Trait.REPLAYED_ROWS, Trait.GROWING_FEATURES)
    shapes_first_task = False
    takes_known_classes = True
    pixels: Tensor
    rows: Tensor  # old classes×candidates, into `pixels`
    span: Tensor  # where its rows begin and end in the batch

    def __init__(
        self,
        batch_size: PositiveInt = 64,
        candidates: PositiveInt = 200,
        length: PositiveFloat = 64,
        moves: PositiveInt = 4,
        noise: NonNegativeFloat = 1,
    ) -> None:
        super().__init__()
        self.batch_size, self.candidates, self.length = batch_size, candidates, length
        self.moves, self.noise = moves, noise
        for name in ("pixels", "rows", "span"):  # `plan` makes them again when a run is resumed.
            self.register_buffer(name, torch.empty(0), persistent=False)

    def add_demand(self, demand: Demand) -> None:
        demand.extra_rows += demand.task_index > 0

    def plan(self, task: Task, plan: Plan) -> None:
        if task.old_classes:
            views, nearest = nearest_views(task, self.candidates)
            needed, rows = nearest.unique(return_inverse=True)
            self.pixels, self.rows = views[needed].pixels().to(task.device), rows.to(task.device)
            self.span = self.rows.new_zeros(2)

    def transform(self, task: Task, batch: Batch) -> Batch:
        if not task.old_classes:
            return batch
        share = -(-self.batch_size // task.process_group.world_size)
        drawn = torch.randperm(self.rows.numel(), device=task.device)[:share]
        images, classes = ops.to_unit_range(self.pixels[self.rows.flatten()[drawn]]), drawn // self.rows.shape[1]
        means = task.prototypes.means[classes]
        targets = means + self.noise * task.prototypes.radius * torch.randn_like(means)
        for _ in range(self.moves):
            images = pushed(task.teacher, images, targets, self.length, task.sum)
        # Any label that no mask hides will do, since `loss` gives these rows no cross-entropy.
        labels = torch.full_like(classes, task.present_classes[0] * task.network.head.views)
        self.span[0].fill_(len(batch.labels))
        self.span[1].fill_(len(batch.labels) + len(labels))
        return batch.append(images, labels, classes, torch.ones_like(classes, dtype=batch.weights.dtype))

    def loss(self, step: Step) -> dict[str, Tensor]:
        if step.task.old_classes:
            places = torch.arange(len(step.batch.labels), device=step.task.device)
            labelled = ((places < self.span[0]) | (places >= self.span[1])).float()
            step.weigh_cross_entropy(labelled / step.mean(labelled).clamp_min(1e-6))
        return {}

    def end_task(self, task: Task) -> None:
        self.pixels, self.rows = self.pixels[:0].clone(), self.rows[:0]
