"""Low-rank Gaussians. A factor F (k×d) stands for the covariance FᵀF."""

import torch
import torch.nn.functional as F
from torch import Tensor

from cil_lightning.ops.moments import to_float64


def signed_root(features: Tensor) -> Tensor:
    """The square root of each feature's size, with its sign."""
    return features.sign() * features.abs().sqrt()


def whitener(covariance: Tensor, ridge: Tensor | float) -> Tensor:
    """Rows times this have the identity for their covariance, if theirs was covariance + ridge·I."""
    identity = torch.eye(len(covariance), dtype=covariance.dtype, device=covariance.device)
    lower = torch.linalg.cholesky(covariance + ridge * identity)
    return torch.linalg.solve_triangular(lower, identity, upper=False).T


def root(covariance: Tensor) -> Tensor:
    """R with R·Rᵀ = covariance: Cholesky's, unless it is singular."""
    lower, failed = torch.linalg.cholesky_ex(to_float64(covariance))
    if failed:
        values, vectors = torch.linalg.eigh(to_float64(covariance))
        lower = vectors * values.clamp_min(0).sqrt()
    return lower.to(covariance)


def correlation(covariance: Tensor) -> Tensor:
    """The correlation matrix of a covariance matrix."""
    deviations = covariance.diagonal().sqrt()
    return covariance / torch.outer(deviations, deviations)


def leading_factor(covariance: Tensor, rank: int, count: int) -> Tensor:
    """The best factor of that rank for the covariance of `count` rows."""
    size = len(covariance)
    if 2 * count < size:
        # So few rows span a small subspace, which any `count` random directions find exactly.
        probe = torch.randn(size, count, dtype=covariance.dtype, generator=torch.Generator().manual_seed(0))
        basis = torch.linalg.qr(covariance @ probe.to(covariance.device)).Q
        values, vectors = torch.linalg.eigh(basis.T @ covariance @ basis)
        vectors = basis @ vectors
    else:
        values, vectors = torch.linalg.eigh(covariance)
    factor = (vectors * values.clamp_min(0).sqrt()).T.flip(0)[:rank]
    return F.pad(factor, (0, 0, 0, rank - len(factor)))


def compress(factor: Tensor, rank: int) -> Tensor:
    """The best factor of that rank for the same covariance, with orthogonal rows."""
    _, vectors = torch.linalg.eigh(factor @ factor.mT)
    rows = (vectors.mT @ factor).flip(-2)[..., :rank, :]
    return F.pad(rows, (0, 0, 0, rank - rows.shape[-2]))


def distances_and_log_determinants(points: Tensor, means: Tensor, factors: Tensor) -> tuple[Tensor, Tensor]:
    """Squared Mahalanobis distances (N×C) and log-determinants (C) under I + FᵀF, for factors with orthogonal rows."""
    classes, rank, _ = factors.shape
    distances = points.square().sum(1, keepdim=True) - 2 * points @ means.T + means.square().sum(1)
    if not rank:
        return distances, means.new_zeros(classes)
    variances = factors.square().sum(2)
    along = (points @ factors.flatten(0, 1).T).unflatten(1, (classes, rank)) - (factors * means[:, None]).sum(2)
    return distances - (along.square() / (1 + variances)).sum(2), variances.log1p().sum(1)


def affine_drift(mean: Tensor, covariance: Tensor, old: int, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """From the moments of rows [z_old, z_new]: M, b and the covariance of ε in z_new = z_old·M + b + ε.

    The ridge pulls M towards the identity, and harder when there are few rows.
    """
    before, across, after = covariance[:old, :old], covariance[:old, old:], covariance[old:, old:]
    identity = torch.eye(old, len(after), dtype=covariance.dtype, device=covariance.device)
    ridge = (0.1 + old / count) * before.diagonal().mean().clamp_min(1e-12)
    matrix = torch.linalg.solve(before + ridge * identity[:, :old], across + ridge * identity)
    residual = after - matrix.T @ across - across.T @ matrix + matrix.T @ before @ matrix
    return matrix, mean[old:] - mean[:old] @ matrix, residual
