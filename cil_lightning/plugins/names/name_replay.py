"""RAPF's replay (Huang et al., ECCV 2024): old classes come as draws from the Gaussians of their images' embeddings.

Each batch's cross-entropy gains `draws` rows of each of `classes` old classes, which are taken in turn. An old class o
whose name lies within `distance` of a new one's, n, gives twice as many to max(0, cos(x, n) − cos(x, o) + margin).
"""

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor

from cil_lightning import ClassGaussians, Plan, Plugin, Step, Task, Trait

RIDGE = 1e-4


class NameReplay(Plugin):
    needs = (Trait.CLASS_TEXTS, Trait.FIXED_FEATURES, "name_cosines")
    shapes_first_task = False
    uses_teacher = False
    takes_known_classes = True
    class_tensors = ("gaussians.means", "gaussians.covariances")
    roots: Tensor
    near: Tensor  # the old classes that have a near name
    pairs: Tensor  # a bool for each of those and each new class
    turn: Tensor

    def __init__(
        self,
        classes: PositiveInt = 2,
        draws: PositiveInt = 20,
        distance: NonNegativeFloat = 0.55,
        margin: NonNegativeFloat = 0.1,
    ) -> None:
        super().__init__()
        self.classes, self.draws, self.distance, self.margin = classes, draws, distance, margin
        self.gaussians = ClassGaussians()
        self.register_buffer("turn", torch.zeros((), dtype=torch.long))
        for name in ("roots", "near", "pairs"):
            self.register_buffer(name, torch.empty(0), persistent=False)

    def plan(self, task: Task, plan: Plan) -> None:
        if old := task.old_classes:
            texts = task.network.texts
            self.roots = self.gaussians.roots(RIDGE)
            pairs = torch.cdist(texts.embeddings[:old], texts.embeddings[old:]) < self.distance
            self.near, self.pairs = pairs.any(1).nonzero()[:, 0], pairs[pairs.any(1)]
            self.turn.zero_()

    def loss(self, step: Step) -> dict[str, Tensor]:
        task, texts = step.task, step.network.texts
        if not task.old_classes:
            return {}
        classes = (self.turn + torch.arange(self.classes, device=task.device)) % task.old_classes
        labels = classes[:, None].expand(-1, self.draws).flatten()
        logits = task.within_tasks(texts.logits(self._drawn(classes, self.draws)), labels)
        share = len(labels) / (len(labels) + step.sum(torch.ones_like(step.batch.weights)))
        step.weigh_cross_entropy(1 - share)
        terms = {"replayed": share * F.cross_entropy(logits, labels)}
        if len(self.near):
            # The pairs of one old class share its draws.
            cosines = texts.logits(self._drawn(self.near, 2 * self.draws)).unflatten(0, (len(self.near), -1))
            own = cosines.gather(2, self.near[:, None, None].expand(-1, cosines.shape[1], 1))
            hinges = F.relu((cosines[:, :, task.old_classes :] - own) / texts.scale + self.margin).mean(1)
            terms["hinge"] = (hinges * self.pairs).sum() / self.pairs.sum()
        return terms

    def after_step(self, step: Step) -> None:
        self.turn.add_(self.classes)

    def end_task(self, task: Task) -> None:
        self.gaussians.update(task, task.statistics(embed=task.network.texts.project))
        self.roots = self.roots[:0].clone()

    def _drawn(self, classes: Tensor, count: int) -> Tensor:
        noise = torch.randn(len(classes), count, self.roots.shape[1], device=classes.device)
        return (self.gaussians.means[classes, None] + noise @ self.roots[classes].mT).flatten(0, 1)
