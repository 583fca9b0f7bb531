"""CODA-Prompt (Smith et al., CVPR 2023, eq. 3 to 5): a block's prefix is Σ cos(query ⊙ a, k)·P over its components.

A task adds its share of the components and trains only those. As in the authors' code, they start orthonormal to the
earlier ones, in place of the paper's penalty.
"""

import torch
import torch.nn.functional as F
from pydantic import PositiveInt
from torch import Tensor, nn

from cil_lightning import Outline, Plugin, Task, Trait, Transformer, UserError


class Components(nn.Module):
    """A tensor of blocks×components×width, in one part for each task."""

    def __init__(self, blocks: int, width: int) -> None:
        super().__init__()
        self.parts = nn.ParameterList([torch.empty(blocks, 0, width)])

    def forward(self) -> Tensor:
        return torch.cat(list(self.parts)[1:], dim=1)

    @torch.no_grad()
    def add(self, count: int) -> None:
        old = torch.cat(list(self.parts), dim=1).cpu()
        new = F.normalize(torch.randn(len(old), count, old.shape[2]), dim=2)
        # There are only as many orthogonal directions as the width.
        orthonormal = torch.linalg.qr(torch.cat([old, new], dim=1).mT).Q.mT[:, old.shape[1] :]
        new[:, : orthonormal.shape[1]] = orthonormal
        self.parts.requires_grad_(False).append(nn.Parameter(new.to(self.parts[0].device)))


class Attended(nn.Module):
    def __init__(self, blocks: int, length: int, width: int) -> None:
        super().__init__()
        self.prompts, self.keys, self.attention = (Components(blocks, one * width) for one in (2 * length, 1, 1))

    def add(self, count: int) -> "Attended":
        for components in (self.prompts, self.keys, self.attention):
            components.add(count)
        return self

    def forward(self, backbone: nn.Module, images: Tensor) -> Tensor:
        vit = Transformer(backbone)
        tokens = vit.tokens(images)
        with torch.no_grad():
            queries = vit.encode(tokens)[:, 0].float()
        prefixes = {}
        for index, (prompts, keys, attention) in enumerate(
            zip(self.prompts(), self.keys(), self.attention(), strict=True)
        ):
            weights = F.cosine_similarity(queries[:, None] * attention, keys, dim=2)
            mixed = (weights @ prompts).unflatten(1, (2, -1, vit.width))
            prefixes[index] = mixed[:, 0], mixed[:, 1]
        return vit.encode(tokens, prefixes=prefixes)[:, 0]


class AttendedPrompts(Plugin):
    """`size` components are shared out among the run's tasks. Each has `length` keys and as many values."""

    needs = (Trait.TASK_SIZES,)
    rules_out = (Trait.GROWING_FEATURES,)
    uses_teacher = False
    takes_known_classes = True
    online = True

    def __init__(self, size: PositiveInt = 100, length: PositiveInt = 4, blocks: PositiveInt = 5) -> None:
        super().__init__()
        self.size, self.length, self.blocks = size, length, blocks

    def check(self, outline: Outline) -> None:
        Transformer(outline.network.backbones[0], least_depth=self.blocks)
        if (tasks := len(outline.task_sizes)) > self.size:
            raise UserError(f"method.plugins.attended_prompts.size={self.size} leaves some of {tasks} tasks none.")

    def begin_task(self, task: Task) -> None:
        network, count = task.network, self.size // len(task.task_sizes)
        if not task.index:
            network.wrap("prompts", Attended(self.blocks, self.length, network.backbone_width).add(count))
        elif isinstance(prompts := network.extensions["prompts"], Attended):
            prompts.add(count)
