"""What the three parts of AdaGauss (Rypeść et al., NeurIPS 2024) share."""

import torch
from torch import Tensor, nn


def projector(width: int, hidden: int) -> nn.Module:
    """A two-layer map from features to features."""
    return nn.Sequential(nn.Linear(width, hidden), nn.GELU(), nn.Linear(hidden, width))


def anti_collapse(covariance: Tensor) -> Tensor:
    """−mean min(1, diagonal of the Cholesky factor), for a batch as a whole. Give it float64."""
    # The ridge lets a batch have fewer rows than features.
    ridge = 1e-10 * covariance.detach().trace() + 1e-12
    identity = torch.eye(len(covariance), dtype=covariance.dtype, device=covariance.device)
    return -torch.linalg.cholesky_ex(covariance + ridge * identity).L.diagonal().clamp_max(1).mean()
