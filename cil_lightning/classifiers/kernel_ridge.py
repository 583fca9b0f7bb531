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


class KernelRidge(Classifier):
    """A class is its own rows of `centres`, `counts` and `labels`. The rest is solved anew from those."""

    rules_out = (Trait.GROWING_FEATURES,)
    takes_known_classes = refits = True
    centres: Tensor  # M×d: means of unit features
    counts: Tensor  # M: the images behind each
    labels: Tensor  # M
    origin: Tensor  # d: the mean of the class means
    whitener: Tensor  # d×d
    lengths: Tensor  # M: of the whitened centres
    weights: Tensor  # M×C

    def __init__(
        self,
        per_class: PositiveInt = 80,
        total: PositiveInt = 12_000,
        shrinkage: PositiveFloat = 4,
        concentration: PositiveFloat = 2,
        ridge: PositiveFloat = 0.3,
        prior_centres: NonNegativeFloat = 40,
    ) -> None:
        super().__init__()
        self.per_class, self.total, self.shrinkage = per_class, total, shrinkage
        self.concentration, self.ridge, self.prior_centres = concentration, ridge, prior_centres
        for name in ("centres", "counts", "labels", "origin", "whitener", "lengths", "weights"):
            self.register_buffer(name, torch.empty(0))

    def peak_numbers(self, counts: list[int], width: int) -> int:
        quota = self._quota(len(counts))
        return 4 * sum(min(count, quota) for count in counts) ** 2  # The kernel and its factor, in float64.

    def forward(self, features: Tensor, network: Network) -> Tensor:
        points = F.normalize((F.normalize(features, dim=1) - self.origin) @ self.whitener, dim=1)
        # Whitening the points twice spares storing whitened centres.
        cosines = points @ self.whitener.T @ (self.centres - self.origin).T / self.lengths
        return SHARPNESS * (self.concentration * (cosines - 1)).exp() @ self.weights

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
        self._cluster(self.centres[labels >= 0], self.counts[labels >= 0], labels[labels >= 0])

    def _cluster(self, points: Tensor, counts: Tensor, labels: Tensor) -> None:
        device, classes = self.centres.device, int(labels.max()) + 1
        shown = tqdm(range(classes), "Clustering", leave=False, delay=3, disable=None)
        found = [ops.ward_centres(points[labels == one], counts[labels == one], self._quota(classes)) for one in shown]
        self.centres, self.counts = map(torch.cat, zip(*found, strict=True))
        self.labels = torch.repeat_interleave(torch.tensor([len(sizes) for _, sizes in found]))
        self.to(device).solve()

    def solve(self) -> None:
        centres, counts, targets = (
            ops.to_float64(self.centres),
            ops.to_float64(self.counts),
            ops.to_float64(F.one_hot(self.labels)),
        )
        means = (targets * counts[:, None]).T @ centres / (counts @ targets)[:, None]
        origin, offsets = means.mean(0), (centres - targets @ means) * counts.sqrt()[:, None]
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
