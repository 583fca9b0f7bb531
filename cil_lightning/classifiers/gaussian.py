"""A low-rank Gaussian for each class and rotation. docs/gaussian.md gives the equations."""

from functools import reduce
from itertools import product
from typing import Annotated, Literal

import torch
import torch.nn.functional as F
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor

from cil_lightning import Classifier, ClassMap, ClassStatistics, Move, Network, Task, Trait, ops


class Gaussian(Classifier):
    uses_teacher = True
    takes_known_classes = True
    shared: Tensor  # d×d: the mean class covariance of the first task
    whitener: Tensor  # d×d: makes the shared part of every covariance the identity
    centre: Tensor  # d: subtracted first, which keeps float32 distances accurate
    means: Tensor  # rotations×C×d, whitened
    factors: Tensor  # rotations×C×rank×d, whitened, with orthogonal rows
    counts: Tensor  # C
    first_classes: Tensor  # how many classes lend their covariance

    def __init__(
        self,
        rank: NonNegativeInt = 32,
        rotations: Annotated[int, Field(ge=1, le=4)] | Literal["auto"] = "auto",
        class_weight: NonNegativeFloat = 0.5,
        ridge: PositiveFloat | Literal["auto"] = "auto",
        prior_images: NonNegativeFloat = 100,
        lenders: PositiveInt = 5,
        root: bool = True,
        follow: bool = True,
    ) -> None:
        super().__init__()
        self.rank, self.rotations, self.class_weight, self.ridge = rank, rotations, class_weight, ridge
        self.prior_images, self.lenders, self.root, self.follow = prior_images, lenders, root, follow
        for name in ("shared", "whitener", "centre", "means", "factors", "counts", "first_classes"):
            self.register_buffer(name, torch.empty(0))

    @property
    def turns(self) -> int:
        return len(self.means)

    def embed(self, features: Tensor) -> Tensor:
        return F.normalize(ops.signed_root(features) if self.root else features, dim=-1)

    def score(self, features: Tensor, network: Network) -> Tensor:
        scores = []
        for turn in range(self.turns):
            points = (self.embed(features[turn]) - self.centre) @ self.whitener
            distances, volumes = ops.distances_and_log_determinants(points, self.means[turn], self.factors[turn])
            # A mean of n images is itself uncertain, which widens the class by 1 + 1/n.
            scores.append(-(distances / (1 + 1 / self.counts) + volumes) / 2)
        return torch.stack(scores).sum(0)

    def peak_numbers(self, counts: list[int], width: int) -> int:
        return 2 * len(counts) * (min(self.rank, width) + 1) * width + 8 * width**2

    def fit(self, task: Task) -> None:
        device = ops.float64_device(task.device)
        self.to(device)
        learned_turns = 4 if task.features_changed and Trait.ROTATIONS in task.traits else 1
        turns = self.turns or (learned_turns if self.rotations == "auto" else self.rotations)
        points = [self.embed(task.feature_shard(task.new_images, turn)).to(device) for turn in range(turns)]
        if not task.old_classes:
            self._fit_shared(task, [task.statistics(rows=rows) for rows in points])
            self.first_classes = torch.tensor(task.classes, device=device)
        elif task.features_changed and self.follow:
            self._follow_backbone(task, points)

        rank = min(self.rank, task.network.width)
        means, factors = [], []
        for rows in points:
            whitened = task.statistics(rows=rows, embed=lambda rows: (rows - self.centre) @ self.whitener)
            counts = whitened.counts.long().tolist()
            means += list(whitened.means.float())
            for count, covariance in zip(counts, whitened.covariances(), strict=True):
                factors.append(ops.leading_factor(self.class_weight * covariance, rank, count).float())
        fresh_means, fresh_factors = (torch.stack(one).unflatten(0, (turns, -1)) for one in (means, factors))
        for place, label in enumerate(task.revisited):
            self.means[:, label], self.factors[:, label] = self._mixture(
                self.counts.new_tensor([self.counts[label], counts[place]]),
                torch.stack([self.means[:, label], fresh_means[:, place]], dim=1),
                torch.stack([self.factors[:, label], fresh_factors[:, place]], dim=1),
            )
            self.counts[label] += counts[place]
        known = len(task.revisited)
        self.counts = torch.cat([self.counts, self.counts.new_tensor(counts[known:])])
        self.means = torch.cat([self.means, fresh_means[:, known:]], dim=1)
        self.factors = torch.cat([self.factors, fresh_factors[:, known:]], dim=1)
        if shrunk := [self._shrunk_factor(label) for label in range(task.old_classes, task.classes)]:
            self.factors[:, task.old_classes :] = torch.stack(shrunk, dim=1)

    def remap_classes(self, change: ClassMap, task: Task) -> None:
        """A merged class has the mean and covariance of its members' mixture. The shared covariance stays."""
        means, factors = [], []
        for group in change.groups:
            mean, merged = self._mixture(self.counts[group], self.means[:, group], self.factors[:, group])
            means.append(mean)
            factors.append(merged if len(group) > 1 else self.factors[:, group[0]])
        self.means, self.factors = torch.stack(means, dim=1), torch.stack(factors, dim=1)
        self.counts, self.first_classes = change.sums(self.counts), torch.tensor(change.among(int(self.first_classes)))

    def _mixture(self, counts: Tensor, means: Tensor, factors: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and factor of the Gaussians along the second dimension, taken together."""
        shares = (counts / counts.sum())[:, None]
        mean = (shares * means).sum(1)
        offsets = (means - mean[:, None]) * self.class_weight**0.5
        rows = torch.cat([factors, offsets[:, :, None]], dim=2) * shares.sqrt()[:, None]
        return mean, ops.compress(rows.flatten(1, 2).double(), factors.shape[2]).float()

    def _fit_shared(self, task: Task, by_turn: list[ClassStatistics]) -> None:
        total = reduce(torch.add, (covariance for statistics in by_turn for covariance in statistics.covariances()))
        spread_groups = sum(int((statistics.counts > 1).sum()) for statistics in by_turn)
        centre = torch.cat([statistics.means for statistics in by_turn]).mean(0)
        self._set_shared(task, total / max(spread_groups, 1), centre)

    def _set_shared(self, task: Task, shared: Tensor, centre: Tensor) -> None:
        # Held-out images ask for more shrinkage of pretrained features than of those learned in the run.
        share = (1.0 if task.network.pretrained else 0.2) if self.ridge == "auto" else self.ridge
        # The floor holds for constant features, and for a first task with one image a class.
        ridge = (share * shared.diagonal().mean()).clamp_min(1e-4 / len(shared))
        self.whitener = ops.whitener(shared, ridge).contiguous().float()
        self.shared, self.centre = shared.float(), centre.float()

    def _shrunk_factor(self, label: int) -> Tensor:
        """Few images misjudge a class's directions, so it borrows those of the first-task classes most like it.

        Only first-task classes lend, which makes the result independent of the order of later tasks.
        """
        first, own = int(self.first_classes), self.factors[:, label].double()
        likeness = (F.normalize(self.means[:, :first], dim=2) * F.normalize(self.means[:, label, None], dim=2)).sum(
            (0, 2)
        )
        lenders = [other for other in likeness.argsort(descending=True).tolist() if other != label][: self.lenders]
        freedom = float(self.counts[label]) - 1
        if not (self.prior_images and self.rank):
            return own.float()
        trust = freedom / (freedom + self.prior_images)
        borrowed = self.factors[:, lenders].flatten(1, 2).double() * ((1 - trust) / max(len(lenders), 1)) ** 0.5
        return ops.compress(torch.cat([own * trust**0.5, borrowed], dim=1), own.shape[1]).float()

    def _follow_backbone(self, task: Task, points: list[Tensor]) -> None:
        """Carry every statistic through the affine map that best explains how the new images' features moved.

        A plugin's drift correction takes that map's place for each class's own statistics.
        """
        befores = [self.embed(task.feature_shard(task.new_images, turn, task.teacher)) for turn in range(len(points))]
        pairs = torch.cat([torch.stack(befores, dim=1).to(points[0].device), torch.stack(points, dim=1)], dim=2)
        count, mean, covariance = task.statistics(rows=pairs, embed=lambda rows: rows.flatten(0, 1)).pooled()
        matrix, shift, residual = ops.affine_drift(mean, covariance, len(self.shared), count)
        unwhiten, old_centre = torch.linalg.inv(self.whitener.double()), self.centre.double()
        self._set_shared(task, matrix.T @ self.shared.double() @ matrix + residual, old_centre @ matrix + shift)
        if move := task.move(self.embed):
            self._follow(move, self.means.double() @ unwhiten + old_centre, self.factors.double() @ unwhiten)
            return
        carry = unwhiten @ matrix @ self.whitener.double()
        self.means = (self.means.double() @ carry).float()
        self.factors = ops.compress(self.factors.double() @ carry, min(self.rank, task.network.width)).float()

    def _follow(self, move: Move, means: Tensor, factors: Tensor) -> None:
        """`means` and `factors` are not whitened."""
        whitener, rank = self.whitener.double(), factors.shape[2]
        for turn, label in product(*map(range, means.shape[:2])):
            factor = factors[turn, label]
            mean, covariance = move.gaussian(label, means[turn, label], factor.T @ factor)
            self.means[turn, label] = (mean - self.centre) @ whitener
            self.factors[turn, label] = ops.leading_factor(whitener.T @ covariance @ whitener, rank, rank + 1)
