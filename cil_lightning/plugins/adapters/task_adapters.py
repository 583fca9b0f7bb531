"""EASE (Zhou et al., CVPR 2024): each task trains new adapters, under a cosine head that it then drops.

The features are those under every task's adapters, side by side, so testing costs one pass a task.
"""

from typing import Annotated

import torch
import torch.nn.functional as F
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from cil_lightning import Outline, Plan, Plugin, Step, Task, Trait, Transformer

from .modules import adapters


class SideBySide(nn.Module):
    def __init__(self, first: nn.ModuleDict) -> None:
        super().__init__()
        self.of_tasks = nn.ModuleList([first])

    def forward(self, backbone: nn.Module, images: Tensor) -> Tensor:
        vit = Transformer(backbone)
        tokens = vit.tokens(images)
        if self.training:  # Nothing trains on the earlier tasks' features.
            return F.pad(vit.encode(tokens, self.of_tasks[-1])[:, 0], (vit.width * (len(self.of_tasks) - 1), 0))
        return torch.cat([vit.encode(tokens, one)[:, 0] for one in self.of_tasks], dim=1)


class TaskAdapters(Plugin):
    needs = (Trait.FROZEN_BACKBONE,)
    supplies = (Trait.GROWING_FEATURES, Trait.MAIN_LOSS, "subspaces")
    rules_out = (Trait.GROWING_FEATURES, Trait.MAIN_LOSS, Trait.HEAD, Trait.OLD_IMAGES, Trait.PROTOTYPES)
    uses_teacher = False
    class_tensors = ()

    def __init__(self, rank: PositiveInt = 64, dropout: Annotated[float, Field(ge=0, lt=1)] = 0.1) -> None:
        super().__init__()
        self.rank, self.dropout = rank, dropout

    def check(self, outline: Outline) -> None:
        Transformer(outline.network.backbones[0])

    def begin_task(self, task: Task) -> None:
        network, vit = task.network, Transformer(task.network.backbones[0])
        new = adapters(vit.depth, vit.width, self.rank, self.dropout).to(task.device)
        if not task.index:
            network.wrap("adapters", SideBySide(new))
        elif isinstance(earlier := network.extensions["adapters"], SideBySide):
            earlier.of_tasks.requires_grad_(False).append(new)
            network.measure()
        self.rows, self.scale = nn.Linear(vit.width, task.new_classes, bias=False), nn.Parameter(torch.ones(1))

    def plan(self, task: Task, plan: Plan) -> None:
        plan.frozen.append(task.network.head)

    def loss(self, step: Step) -> dict[str, Tensor]:
        step.replace_cross_entropy(None)
        own = step.features[:, -self.rows.in_features :]
        logits = self.scale * F.linear(F.normalize(own, dim=1), F.normalize(self.rows.weight, dim=1))
        labels = step.batch.classes - step.task.old_classes
        return {"task_cross_entropy": step.mean(F.cross_entropy(logits, labels, reduction="none"))}

    def end_task(self, task: Task) -> None:
        del self.rows
