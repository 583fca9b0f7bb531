"""EFC's asymmetric replay (Magistri et al., ICLR 2024): a cross-entropy over all classes, on class-balanced rows.

Old classes' rows are draws from their Gaussians, and new classes' are images of the batch before. As in the authors'
code, a class has at most two of the `rows`, and a task's first step has draws alone.
"""

import torch
import torch.nn.functional as F
from pydantic import PositiveInt
from torch import Tensor

from cil_lightning import ClassGaussians, Plan, Plugin, Step, Task, Trait


class GaussianReplay(Plugin):
    rules_out = (Trait.GROWING_FEATURES,)
    shapes_first_task = False
    uses_teacher = False
    takes_known_classes = True
    class_tensors = ("gaussians.means", "gaussians.covariances")
    roots: Tensor

    def __init__(self, rows: PositiveInt = 64) -> None:
        super().__init__()
        self.rows = rows
        self.gaussians = ClassGaussians()
        self.register_buffer("roots", torch.empty(0), persistent=False)
        self.before: list[Tensor] = []  # the images, classes and weights of the batch before

    def plan(self, task: Task, plan: Plan) -> None:
        if task.old_classes:
            self.roots = self.gaussians.roots(1e-5)
            count, size = min(self.rows, 2 * len(task.present_classes)), task.network.view_size
            images = torch.zeros(count, 3, size, size, device=task.device)
            self.before = [images, images.new_zeros(count, dtype=torch.long), images.new_zeros(count)]

    def loss(self, step: Step) -> dict[str, Tensor]:
        task, old = step.task, step.task.old_classes
        if not old:
            return {}
        images, classes, present = self.before
        places = torch.arange(self.rows, device=task.device)
        sources = old + len(task.present_classes)  # A revisited class is both drawn and shown.
        olds = (torch.randperm(sources, device=task.device).repeat(2)[: self.rows] < old).sum()
        news = min(self.rows, 2 * sources) - olds
        labels = torch.randperm(old, device=task.device)[places % old]
        rounds = -(-self.rows // old)  # Draws for every class spare gathering a root for each row.
        noise = torch.randn(old, rounds, task.network.width, device=task.device)
        draws = (self.gaussians.means[:, None] + noise @ self.roots.mT)[labels, places // old]
        weights = torch.cat([(places < olds) | (present.sum() == 0), present * (places[: len(present)] < news)])
        _ = step.features  # Batch norm sees the new images first.
        with step.network.keeping_running_statistics():
            logits = step.network.class_logits(torch.cat([draws, step.network.features(images)]))
        labels = torch.cat([labels, classes])
        values = F.cross_entropy(task.within_tasks(logits, labels), labels, reduction="none")
        return {"balanced": (values * weights).sum() / weights.sum().clamp_min(1)}

    def after_step(self, step: Step) -> None:
        drawn, process_group = step.drawn, step.task.process_group
        for kept, rows in zip(self.before, (drawn.images, drawn.classes, drawn.weights), strict=False):
            share = rows[: -(-len(kept) // process_group.world_size)]
            rows = process_group.all_gather(share, len(share) * process_group.world_size)[: len(kept)]
            kept[: len(rows)] = rows

    def end_task(self, task: Task) -> None:
        self.gaussians.update(task, task.statistics(task.augmented(task.new_images)))
        self.roots, self.before = self.roots[:0].clone(), []
