"""A LoRA term whose output directions are shared out among the tasks (E²-LoRA, ICML 2026)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from cil_lightning import ops

from .rank_budget import kept_ranks


class PrunedLora(nn.Module):
    """Finished tasks hold orthonormal columns of `axes`, each task's by falling variance, with their `rows`."""

    axes: Tensor
    rows: Tensor
    shares: Tensor  # of its task's variance, up to each column
    owners: Tensor
    merged: Tensor  # axes · rows

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.empty(outputs, inputs).uniform_(-(inputs**-0.5), inputs**-0.5))
        self.up = nn.Parameter(torch.zeros(outputs, outputs))
        self.with_newest = True
        for name, shape in {"axes": (outputs, 0), "rows": (0, inputs), "shares": (0,), "owners": (0,)}.items():
            self.register_buffer(name, torch.zeros(shape))
        self.register_buffer("merged", torch.zeros(outputs, inputs))

    def forward(self, tokens: Tensor) -> Tensor:
        newest = self.with_newest and len(self.down)
        return F.linear(tokens, self.merged + self.up @ self.down if newest else self.merged)

    @torch.no_grad()
    def free_columns(self, task: int) -> None:
        """The old tasks keep at most task/(task + 1) of the columns. The rest are the new, frozen B."""
        if not len(self.owners):  # The run is being reopened, and its weights will follow.
            return
        shares = [self.shares[self.owners == one].cpu().double() for one in range(task)]
        ranks = kept_ranks(shares, len(self.axes) * task // (task + 1))
        kept = torch.cat([torch.arange(len(one)) < rank for one, rank in zip(shares, ranks, strict=True)])
        kept = kept.to(self.axes.device)
        self.up = nn.Parameter(self.axes[:, ~kept], requires_grad=False)
        self.down = nn.Parameter(torch.zeros_like(self.rows[~kept]))
        self.axes, self.rows, self.shares, self.owners = (
            self.axes[:, kept],
            *(one[kept] for one in (self.rows, self.shares, self.owners)),
        )
        self.merged = self.axes @ self.rows

    @torch.no_grad()
    def finish(self, task: int, covariance: Tensor) -> None:
        """Turn the task's term to the principal axes of its outputs, given the covariance of its inputs."""
        device, up, down = self.up.device, ops.to_float64(self.up), ops.to_float64(self.down)
        rows = down if task else up @ down  # The first task's B is not orthonormal, but spans everything.
        variances, turn = (one.flip(-1) for one in torch.linalg.eigh(rows @ covariance @ rows.T))
        variances = variances.clamp_min(0)
        shares = (variances.cumsum(0) / variances.sum()).nan_to_num(1)
        self.axes = torch.cat([self.axes, (up @ turn if task else turn).float().to(device)], dim=1)
        self.rows = torch.cat([self.rows, (turn.T @ rows).float().to(device)])
        self.shares = torch.cat([self.shares, shares.float().to(device)])
        self.owners = F.pad(self.owners, (0, len(shares)), value=task)
        self.merged = self.axes @ self.rows
        self.up, self.down = (nn.Parameter(one.clone(), requires_grad=False) for one in (self.up[:, :0], self.down[:0]))
