"""Kernel ridge regression on a few centres of each class. docs/frozen.md gives the equations."""

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor
from tqdm import tqdm

from cil_lightning import Classifier, ClassMap, Network, Task, Trait, UserError, ops

# Spreads outputs between 0 and 1 enough for their softmax to read as a confidence. It changes no prediction.
SHARPNESS = 18
TINY = 1e-12
HALVING_IMAGES = 20  # With so many of each class, the names' logits have half their weight.


class KernelRidge(Classifier):
    """A class is its own rows of `centres`, `counts` and `labels`. The rest is solved anew from those.

    In a run that reads names, a class's name counts as `name_images` images, and its logit is added at `name_weight`.
    """

    rules_out = (Trait.GROWING_FEATURES,)
    takes_known_classes = refits = prefers_names = takes_named_classes = True
    centres: Tensor  # M×d: means of unit features
    counts: Tensor  # M: the images behind each
    labels: Tensor  # M
    origin: Tensor  # d: the mean of the class means
    whitener: Tensor  # d×d
    lengths: Tensor  # M: of the whitened centres
    weights: Tensor  # M×C
    images: Tensor  # of each class; it exists only in a run that reads names

    def __init__(
        self,
        per_class: PositiveInt = 80,
        total: PositiveInt = 12_000,
        shrinkage: PositiveFloat = 4,
        concentration: PositiveFloat = 2,
        ridge: PositiveFloat = 0.3,
        prior_centres: NonNegativeFloat = 40,
        name_images: PositiveFloat = 1,
        name_weight: NonNegativeFloat = 0.5,
    ) -> None:
        super().__init__()
        self.per_class, self.total, self.shrinkage = per_class, total, shrinkage
        self.concentration, self.ridge, self.prior_centres = concentration, ridge, prior_centres
        self.name_images, self.name_weight = name_images, name_weight
        for name in ("centres", "counts", "labels", "origin", "whitener", "lengths", "weights"):
            self.register_buffer(name, torch.empty(0))

    def peak_numbers(self, counts: list[int], width: int) -> int:
        quota = self._quota(len(counts))
        return 4 * sum(min(count, quota) for count in counts) ** 2  # The kernel and its factor, in float64.

    def forward(self, features: Tensor, network: Network) -> Tensor:
        points = F.normalize((F.normalize(features, dim=1) - self.origin) @ self.whitener, dim=1)
        # Whitening the points twice spares storing whitened centres.
        cosines = points @ self.whitener.T @ (self.centres - self.origin).T / self.lengths
        scores = SHARPNESS * (self.concentration * (cosines - 1)).exp() @ self.weights
        return self._with_names(scores, network.texts(features)) if self._reads_names else scores

    def grow(self, task: Task) -> None:
        if Trait.CLASS_TEXTS in task.traits:
            self.register_buffer("images", torch.zeros(task.classes, device=task.device))

    def fit(self, task: Task) -> None:
        centres, counts, labels = (one.cpu() for one in (self.centres, self.counts.long(), self.labels.long()))
        if move := task.move(F.normalize):
            centres = torch.cat([move.points(label, centres[labels == label]) for label in range(task.old_classes)])
        new, points = task.new_images.labels, _unit(task.features(task.new_images))
        self._cluster(torch.cat([centres, points]), torch.cat([counts, torch.ones_like(new)]), torch.cat([labels, new]))

    def refit(self, features: Tensor, labels: Tensor) -> None:
        self._cluster(_unit(features), torch.ones_like(labels), labels)

    def remap_classes(self, change: ClassMap, task: Task) -> None:
        labels = change.labels[self.labels]
        if self._reads_names:
            self.images = change.sums(self.images)
        self._cluster(self.centres[labels >= 0], self.counts[labels >= 0], labels[labels >= 0])

    @property
    def _reads_names(self) -> bool:
        return hasattr(self, "images")

    def _with_names(self, by_images: Tensor, logits: Tensor) -> Tensor:
        share = self.images / (self.images + self.name_images)
        weight = self.name_weight * HALVING_IMAGES / (HALVING_IMAGES + self.images.mean())
        return share * by_images + (1 - share) * SHARPNESS * logits.softmax(1) + weight * logits

    def _cluster(self, points: Tensor, counts: Tensor, labels: Tensor) -> None:
        device, classes = self.centres.device, len(self.images) if self._reads_names else int(labels.max()) + 1
        if self._reads_names:
            self.images = torch.zeros(classes).index_add_(0, labels, counts.float())
        shown = tqdm(range(classes), "Clustering", leave=False, delay=3, disable=None)
        found = [ops.ward_centres(points[labels == one], counts[labels == one], self._quota(classes)) for one in shown]
        self.centres, self.counts = map(torch.cat, zip(*found, strict=True))
        self.labels = torch.repeat_interleave(torch.tensor([len(sizes) for _, sizes in found]))
        self.to(device).solve(classes)

    def solve(self, classes: int) -> None:
        centres, counts, targets = (
            ops.to_float64(self.centres),
            ops.to_float64(self.counts),
            ops.to_float64(F.one_hot(self.labels, classes)),
        )
        sizes = counts @ targets
        means = (targets * counts[:, None]).T @ centres / sizes.clamp_min(1)[:, None]
        origin, offsets = means[sizes > 0].mean(0).nan_to_num(0), (centres - targets @ means) * counts.sqrt()[:, None]
        scatter = offsets.T @ offsets
        whitener = ops.whitener(scatter / scatter.diagonal().mean().clamp_min(TINY), self.shrinkage)
        points = (centres - origin) @ whitener
        lengths = points.norm(dim=1).clamp_min(TINY)
        points /= lengths[:, None]
        kernel = (points @ points.T).sub_(1).mul_(self.concentration).exp_()
        kernel.diagonal().add_(self.ridge / counts)
        # The transpose has the layout in which LAPACK works, and the triangular solves copy nothing.
        lower, failed = torch.linalg.cholesky_ex(kernel.T)
        if failed:
            raise UserError(f"kernel_ridge cannot be solved at ridge={self.ridge:g}. Raise it.")
        weights = torch.linalg.solve_triangular(lower, targets, upper=False)
        weights = torch.linalg.solve_triangular(lower.T, weights, upper=True)
        # Regression shrinks the outputs of a class with few centres, which would then never win.
        boosts = 1 + self.prior_centres / (targets.sum(0) + 1)
        solved = (
            one.float().to(self.centres.device) for one in (origin, whitener, lengths, weights * boosts / boosts.min())
        )
        self.origin, self.whitener, self.lengths, self.weights = (one.contiguous() for one in solved)

    def _quota(self, classes: int) -> int:
        return max(1, min(self.per_class, self.total // classes))


def _unit(features: Tensor) -> Tensor:
    if not features.isfinite().all():
        raise UserError("kernel_ridge was given features that are not finite. Check the backbone's weights.")
    return F.normalize(features, dim=1).cpu()
