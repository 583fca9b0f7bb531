"""Small modules for the sites of a `Transformer`. Each adds nothing until it is trained."""

from collections.abc import Mapping

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from cil_lightning import Transformer


class WithAdditions(nn.Module):
    """For `network.wrap`: the backbone's pass, with these modules at their sites."""

    def __init__(self, additions: Mapping[str, nn.Module]) -> None:
        super().__init__()
        self.additions = nn.ModuleDict(additions)

    def forward(self, backbone: nn.Module, images: Tensor) -> Tensor:
        return Transformer(backbone)(images, self.additions)


class Adapter(nn.Module):
    """scale · Up(ReLU(Down x)) (AdaptFormer, Chen et al., NeurIPS 2022)."""

    def __init__(self, width: int, rank: int, dropout: float = 0.1, scale: float = 0.1) -> None:
        super().__init__()
        self.down, self.up = nn.Linear(width, rank), nn.Linear(rank, width)
        self.dropout, self.scale = nn.Dropout(dropout), scale
        for parameter in (self.down.bias, self.up.weight, self.up.bias):
            nn.init.zeros_(parameter)

    def forward(self, stream: Tensor) -> Tensor:
        return self.scale * self.up(self.dropout(F.relu(self.down(stream))))


class KeyValueLora(nn.Module):
    """B·A·x / rank in the keys, and with another pair in the values (LoRA, Hu et al., ICLR 2022)."""

    def __init__(self, width: int, rank: int) -> None:
        super().__init__()
        self.down, self.up = map(nn.Parameter, key_value_start(width, rank))

    def forward(self, tokens: Tensor) -> Tensor:
        return key_value_term(self.down, self.up, tokens)


def key_value_start(width: int, rank: int) -> tuple[Tensor, Tensor]:
    bound = (6 / (width + rank)) ** 0.5
    return torch.empty(2, rank, width).uniform_(-bound, bound), torch.zeros(2, width, rank)


def key_value_term(down: Tensor, up: Tensor, tokens: Tensor) -> Tensor:
    keys, values = (F.linear(F.linear(tokens, down[which]), up[which]) for which in (0, 1))
    return torch.cat([torch.zeros_like(keys), keys, values], dim=2) / down.shape[1]


def adapters(depth: int, width: int, rank: int, dropout: float) -> nn.ModuleDict:
    """One beside each block's MLP."""
    return nn.ModuleDict({f"mlp_{index}": Adapter(width, rank, dropout) for index in range(depth)})
