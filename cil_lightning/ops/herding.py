"""Herding (Welling, ICML 2009), as iCaRL uses it."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from cil_lightning.ops.moments import to_float64


def herd(features: Tensor, count: int) -> Tensor:
    """Indices of rows, best first, whose running mean stays closest to the mean of all L2-normalised rows."""
    unit = F.normalize(to_float64(features), dim=1)
    # With inner products alone, each pick costs one vector addition on the host.
    gram = (unit @ unit.T).cpu().numpy()
    pull, cost = gram.mean(1), gram.diagonal() / 2
    picks = []
    for _ in range(min(count, len(gram))):
        cost = cost - pull
        picks.append(int(cost.argmin()))
        cost += gram[picks[-1]]
        cost[picks[-1]] = np.inf
    return torch.tensor(picks, dtype=torch.long)
