"""InfLoRA (Liang and Li, CVPR 2024): LoRA on keys and values, which reads only directions that old tasks left free.

With S = Σ x xᵀ over a block's attention inputs and M a basis for old tasks' inputs, A is the leading left singular
vectors of (I − M Mᵀ) S, over √3, and only B trains. M then grows until it holds a share of S's squared singular values.
"""

from typing import Annotated

import torch
import torch.nn.functional as F
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from cil_lightning import Outline, Plan, Plugin, Task, Trait, Transformer, UserError

from .modules import WithAdditions
from .token_moments import token_moments


class KeysAndValues(nn.Module):
    """The newest task's A is the last rows of `down`."""

    down: Tensor
    old_up: Tensor

    def __init__(self, width: int, rank: int) -> None:
        super().__init__()
        self.up = nn.Parameter(torch.zeros(2 * width, rank))
        self.register_buffer("down", torch.zeros(rank, width))
        self.register_buffer("old_up", torch.zeros(2 * width, 0))

    def add_task(self) -> None:
        self.down = F.pad(self.down, (0, 0, 0, self.up.shape[1]))
        self.old_up, self.up = torch.cat([self.old_up, self.up.detach()], 1), nn.Parameter(torch.zeros_like(self.up))

    def forward(self, tokens: Tensor) -> Tensor:
        term = F.linear(F.linear(tokens, self.down), torch.cat([self.old_up, self.up], dim=1))
        return F.pad(term, (tokens.shape[2], 0))


class FreeSubspaceLora(Plugin):
    """The share rises from `share` towards 1 over the run's tasks."""

    needs = (Trait.FROZEN_BACKBONE, Trait.TASK_SIZES)
    rules_out = (Trait.GROWING_FEATURES,)
    uses_teacher = False
    takes_known_classes = True
    class_tensors = ()
    host_tensors = ("bases",)

    def __init__(self, rank: PositiveInt = 10, share: Annotated[float, Field(gt=0, lt=1)] = 0.95) -> None:
        super().__init__()
        self.rank, self.share = rank, share
        self.bases: list[Tensor] = []

    def check(self, outline: Outline) -> None:
        if self.rank > (width := Transformer(outline.network.backbones[0]).width):
            raise UserError(f"method.plugins.free_subspace_lora.rank={self.rank} passes the backbone's width, {width}.")

    def begin_task(self, task: Task) -> None:
        vit = Transformer(task.network.backbones[0])
        if not task.index:
            sites = {f"qkv_{index}": KeysAndValues(vit.width, self.rank) for index in range(vit.depth)}
            task.network.wrap("lora", WithAdditions(sites))
        for site in _sites(task) if task.index else ():
            site.add_task()

    def plan(self, task: Task, plan: Plan) -> None:
        for site, (_, directions, _) in zip(_sites(task), self._free_directions(task), strict=True):
            site.down[-self.rank :] = directions[:, : self.rank].T.float().to(task.device) / 3**0.5

    def end_task(self, task: Task) -> None:
        wanted, bases = self.share + (1 - self.share) * task.index / len(task.task_sizes), []
        for basis, directions, shares in self._free_directions(task):
            short = int((1 - shares.sum() + F.pad(shares.cumsum(0), (1, 0)) < wanted).sum())
            # In the first task the authors' code stops one short of the share.
            bases.append(torch.cat([basis, directions[:, : short if task.index else max(short - 1, 1)]], dim=1))
        self.bases = bases

    def _free_directions(self, task: Task) -> list[tuple[Tensor, Tensor, Tensor]]:
        """For each block: M, the left singular vectors outside it, and their shares."""
        layers, found = [f"blocks.{index}.norm1" for index in range(len(_sites(task)))], []
        moments = token_moments(task, layers, task.batches(task.new_images, augment=True))
        for index, (count, mean, covariance) in enumerate(moments):
            inputs = ((count - 1) * covariance + count * torch.outer(mean, mean)).cpu()
            basis = self.bases[index] if task.index else inputs[:, :0]
            directions, values, _ = torch.linalg.svd(inputs - basis @ (basis.T @ inputs))
            directions[:, len(inputs) - basis.shape[1] :] = 0  # They lie within M.
            found.append((basis, directions, values.square() / inputs.square().sum()))
        return found


def _sites(task: Task) -> list[KeysAndValues]:
    return [one for one in task.network.extensions["lora"].modules() if isinstance(one, KeysAndValues)]
