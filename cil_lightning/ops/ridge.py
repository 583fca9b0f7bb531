"""Ridge regression from sums over images."""

import torch
from torch import Tensor

from cil_lightning.common.errors import UserError


def solve_ridge(gram: Tensor, right: Tensor, ridge: float, owner: str) -> Tensor:
    """(gram + ridge·I)⁻¹ right. `owner` names the part whose setting the ridge is."""
    ridged = gram.clone()
    ridged.diagonal().add_(ridge)
    lower, failed = torch.linalg.cholesky_ex(ridged)
    if failed:
        raise UserError(f"{owner} cannot be solved at ridge={ridge:g}. Raise it, or check for infinite features.")
    return torch.cholesky_solve(right, lower)
