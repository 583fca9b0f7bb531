"""An adapter in every block, which only the first task trains (APER, Zhou et al., IJCV 2024)."""

from typing import Annotated

import torch
import torch.nn.functional as F
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from cil_lightning import Outline, Plan, Plugin, Task, Trait, Transformer, UserError

from .modules import adapters


class Adapted(nn.Module):
    def __init__(self, additions: nn.ModuleDict, beside_plain: bool) -> None:
        super().__init__()
        self.additions, self.beside_plain, self.tuning = additions, beside_plain, True

    def forward(self, backbone: nn.Module, images: Tensor) -> Tensor:
        vit = Transformer(backbone)
        tokens = vit.tokens(images)
        adapted = vit.encode(tokens, self.additions)[:, 0]
        if not self.beside_plain:
            return adapted
        if self.tuning and self.training:
            return F.pad(adapted, (0, vit.width))
        return torch.cat([adapted, vit.encode(tokens)[:, 0]], dim=1)


class FirstTaskAdapter(Plugin):
    """`beside_plain` appends the unadapted features, which the tuning does not see. No epochs mean no adapter."""

    needs = (Trait.FROZEN_BACKBONE,)
    uses_teacher = False
    takes_known_classes = True

    def __init__(
        self, rank: PositiveInt = 64, dropout: Annotated[float, Field(ge=0, lt=1)] = 0.1, beside_plain: bool = False
    ) -> None:
        super().__init__()
        self.rank, self.dropout, self.beside_plain = rank, dropout, beside_plain

    def check(self, outline: Outline) -> None:
        if outline.network.settings.train.first_epochs:
            try:
                Transformer(outline.network.backbones[0])
            except UserError as error:
                raise UserError(f"{error} Or skip its tuning, with train.epochs=0.") from None

    def begin_task(self, task: Task) -> None:
        network = task.network
        if not task.index and task.schedule.epochs:
            vit = Transformer(network.backbones[0])
            network.wrap(
                "adapters", Adapted(adapters(vit.depth, vit.width, self.rank, self.dropout), self.beside_plain)
            )
        elif isinstance(adapted := dict(network.extensions).get("adapters"), Adapted):
            adapted.requires_grad_(False).tuning = False

    def plan(self, task: Task, plan: Plan) -> None:
        if self.beside_plain and not task.index:
            # Or the plain features' columns would lengthen a cosine head's rows.
            task.network.head.weight[:, task.network.backbone_width :] = 0
