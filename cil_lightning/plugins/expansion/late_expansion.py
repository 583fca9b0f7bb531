"""MEMO (Zhou et al., ICLR 2023): as `expansion`, but only the last stage is copied. The earlier ones go on training."""

from copy import deepcopy

import torch
from torch import Tensor, nn

from cil_lightning import Demand, Network, Outline, Plan, Task, Trait, UserError, as_features, evaluating

from .backbones import Expansion

NAME = "last_stages"


class LateExpansion(Expansion):
    rules_out = (*Expansion.rules_out, Trait.GROWING_FEATURES)

    def check(self, outline: Outline) -> None:
        _last_stage(outline.network)

    def add_demand(self, demand: Demand) -> None:
        """The copies are a small part of a backbone."""

    def expand(self, task: Task) -> None:
        network = task.network
        if NAME not in network.extensions:
            network.wrap(NAME, LastStages(_last_stage(network)))
        stages = network.get_submodule(f"extensions.{NAME}")
        assert isinstance(stages, LastStages)
        stages.copies.append(deepcopy(stages.all_of(network.backbones[0])[-1]))
        network.measure()

    def plan(self, task: Task, plan: Plan) -> None:
        if task.old_classes:
            stages = task.network.extensions[NAME]
            assert isinstance(stages, LastStages)
            plan.frozen += stages.all_of(task.network.backbones[0])[:-1]


class LastStages(nn.Module):
    """The first task's stays in the backbone, from its layer `start` on."""

    def __init__(self, start: int) -> None:
        super().__init__()
        self.start, self.copies = start, nn.ModuleList()

    def all_of(self, backbone: nn.Module) -> list[nn.Module]:
        return [nn.Sequential(*list(backbone.children())[self.start :]), *self.copies]

    def forward(self, backbone: nn.Sequential, maps: Tensor) -> Tensor:
        for layer in list(backbone)[: self.start]:
            maps = layer(maps)
        return torch.cat([as_features(stage(maps)) for stage in self.all_of(backbone)], dim=1)


def _last_stage(network: Network) -> int:
    """Where the map last shrinks with weights still to come."""
    backbone, maps, start = network.backbones[0], network.mean.new_zeros(2, 3, network.size, network.size), 0
    layers = list(backbone) if type(backbone) is nn.Sequential else []
    with evaluating(backbone):
        for index, layer in enumerate(layers):
            before, maps = maps.shape, layer(maps)
            if maps.ndim == 4 and maps.shape[2] < before[2] and list(nn.Sequential(*layers[index:]).parameters()):
                start = index
    if not start:
        raise UserError(
            "late_expansion needs a backbone that is a plain nn.Sequential in which the map shrinks, as are resnet18 "
            "and resnet32. Choose one of those, or method=der."
        )
    return start
