"""The nearest class mean of L2-normalised features (iCaRL, Rebuffi et al., CVPR 2017)."""

import torch
import torch.nn.functional as F
from torch import Tensor

from cil_lightning import Classifier, ClassMap, Network, Outline, Task, UserError

# Spreads cosines enough for their softmax to read as a confidence. It changes no prediction.
SHARPNESS = 20


class NearestMean(Classifier):
    """Means are those of the exemplars, anew after each task, or else of each class's images when it was learned.

    Without `unit_features`, features are averaged before they are normalised, as in SimpleCIL. Under a drift
    correction, old classes have their corrected prototypes.
    """

    means: Tensor

    def __init__(self, from_memory: bool = False, unit_features: bool = True) -> None:
        super().__init__()
        self.from_memory, self.unit_features = from_memory, unit_features
        self.refits, self.online, self.task_free = not from_memory, from_memory, from_memory
        self.register_buffer("means", torch.empty(0, 0))
        self.lengths: list[float] = []  # of each class's sum of features; without them, no image can be added
        self.absent: list[int] = []  # classes of which a reservoir holds no image

    @property
    def takes_known_classes(self) -> bool:  # type: ignore[override]
        return self.from_memory or len(self.lengths) == len(self.means)

    @property
    def follows_drift(self) -> bool:
        return not self.from_memory

    def check(self, outline: Outline) -> None:
        if self.from_memory and not outline.memory.quota(1):
            raise UserError(
                "The nearest mean of exemplars needs a method that keeps some, and a memory.size above 0. "
                "Otherwise set from_memory=false."
            )

    def fit(self, task: Task) -> None:
        images = task.exemplars if self.from_memory else task.new_images
        statistics = task.statistics(images, F.normalize if self.unit_features else None)
        if self.from_memory:
            self.means = torch.zeros(task.classes, task.network.width, device=task.device)
            if statistics.classes:  # An anytime test may come before the first exemplar.
                self.means[statistics.classes] = F.normalize(statistics.means, dim=1).float().to(task.device)
            self.absent = sorted(set(range(task.classes)) - set(statistics.classes))
            return
        if task.move():
            self.means = F.normalize(task.prototypes.means[: task.old_classes], dim=1)
        earlier = F.pad(self.means, (0, task.network.width - self.means.shape[1], 0, task.new_classes))
        sums, known = (statistics.means * statistics.counts[:, None]).cpu(), self.takes_known_classes
        lengths = self.lengths + [0.0] * (task.classes - len(self.lengths))
        for label, total in zip(statistics.classes, sums, strict=True):
            total = total + lengths[label] * earlier[label].cpu()
            lengths[label] = float(total.norm())
            if label >= task.old_classes or not task.move():  # A corrected prototype has these images already.
                earlier[label] = F.normalize(total, dim=0).float().to(task.device)
        self.means, self.lengths = earlier, lengths if known else []

    def refit(self, features: Tensor, labels: Tensor) -> None:
        rows = (F.normalize(features) if self.unit_features else features).double()
        self._set(rows.new_zeros(int(labels.max()) + 1, rows.shape[1]).index_add_(0, labels, rows))

    def remap_classes(self, change: ClassMap, task: Task) -> None:
        self.absent = [label for label, group in enumerate(change.groups) if set(group) <= set(self.absent)]
        if self.lengths:
            self._set(change.sums(self.means * torch.tensor(self.lengths)[:, None]))
        else:
            self.means = F.normalize(change.sums(self.means), dim=1)

    def _set(self, sums: Tensor) -> None:
        self.means, self.lengths = F.normalize(sums, dim=1).float().to(self.means.device), sums.norm(dim=1).tolist()

    def forward(self, features: Tensor, network: Network) -> Tensor:
        # Between unit vectors the nearest has the largest inner product.
        scores = SHARPNESS * F.normalize(features, dim=1) @ self.means.T
        if self.absent:  # Below every cosine, so that such a class is never predicted.
            scores = scores.index_fill(1, torch.tensor(self.absent, device=scores.device), -2 * SHARPNESS)
        return scores
