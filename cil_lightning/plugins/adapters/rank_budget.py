"""How E²-LoRA shares out a layer's output directions among the tasks."""

import torch
from torch import Tensor

STEPS = 100_000


def kept_ranks(shares: list[Tensor], budget: int) -> list[int]:
    """`shares` are each task's cumulative shares of variance. All keep the same, the largest that fits the budget."""
    thresholds = torch.arange(STEPS - 1, -2, -1, dtype=torch.float64) / STEPS
    ranks = torch.stack([(torch.searchsorted(one, thresholds, right=True) + 1).clamp_max(len(one)) for one in shares])
    return ranks[:, int((ranks.sum(0) > budget).sum())].tolist()
