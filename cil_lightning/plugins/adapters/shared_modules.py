"""One set of small modules in a frozen transformer, which trains on from task to task."""

from typing import Annotated

from pydantic import Field, PositiveInt
from torch import nn

from cil_lightning import Outline, Plugin, Task, Trait, Traits, Transformer

from .modules import KeyValueLora, WithAdditions, adapters


class SharedModules(Plugin):
    needs = (Trait.FROZEN_BACKBONE,)
    supplies: Traits = (Trait.TUNED_FEATURES,)
    rules_out = (Trait.GROWING_FEATURES,)
    uses_teacher = False
    takes_known_classes = True
    online = task_free = True

    def additions(self, vit: Transformer) -> dict[str, nn.Module]:
        raise NotImplementedError

    def check(self, outline: Outline) -> None:
        Transformer(outline.network.backbones[0])

    def begin_task(self, task: Task) -> None:
        if not task.index:
            task.network.wrap("shared", WithAdditions(self.additions(Transformer(task.network.backbones[0]))))


class SharedAdapter(SharedModules):
    """An adapter beside each block's MLP (SSIAT, Tan et al., CVPR 2024)."""

    supplies = (Trait.TUNED_FEATURES, "adapters")

    def __init__(self, rank: PositiveInt = 64, dropout: Annotated[float, Field(ge=0, lt=1)] = 0.1) -> None:
        super().__init__()
        self.rank, self.dropout = rank, dropout

    def additions(self, vit: Transformer) -> dict[str, nn.Module]:
        return dict(adapters(vit.depth, vit.width, self.rank, self.dropout))


class SharedLora(SharedModules):
    """A low-rank term in each block's keys, and one in its values (MG-CLIP, Huang et al., ICCV 2025)."""

    def __init__(self, rank: PositiveInt = 8) -> None:
        super().__init__()
        self.rank = rank

    def additions(self, vit: Transformer) -> dict[str, nn.Module]:
        return {f"qkv_{index}": KeyValueLora(vit.width, self.rank) for index in range(vit.depth)}
