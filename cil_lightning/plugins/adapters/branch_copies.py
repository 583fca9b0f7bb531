"""Each task's modules are kept as a branch, among which a classifier chooses for each image.

That is the scheme of MOS (Sun et al., AAAI 2025) and TUNA (Wang et al., ICCV 2025). Testing costs one pass a task.
"""

import math
from typing import Annotated

import torch
import torch.nn.functional as F
from pydantic import Field, NonNegativeFloat
from torch import Tensor, nn

from cil_lightning import Network, Plan, Plugin, Step, Task, Trait

from .modules import Adapter


class BranchCopies(Plugin):
    """After each step, the modules in training move by `pull` of the way to the mean of the branches."""

    needs = (Trait.TUNED_FEATURES,)
    supplies = (Trait.BRANCHES,)
    shapes_first_task = False
    uses_teacher = False
    takes_known_classes = True
    class_tensors = ()

    def __init__(self, pull: Annotated[float, Field(ge=0, lt=1)] = 0) -> None:
        super().__init__()
        self.pull = pull
        self.means: list[Tensor] = []

    def begin_task(self, task: Task) -> None:
        if task.index:
            task.network.add_branch()

    def plan(self, task: Task, plan: Plan) -> None:
        copies = zip(*(branch.parameters() for branch in task.network.branches), strict=True)
        self.means = [torch.stack(one).mean(0) for one in copies] if self.pull else []

    def after_step(self, step: Step) -> None:
        for parameter, mean in zip(_wrapper(step.task.network).parameters(), self.means, strict=False):
            parameter.lerp_(mean, self.pull)

    def end_task(self, task: Task) -> None:
        self.means = []


class OrthogonalAdapters(Plugin):
    """TUNA's penalty: for each branch, the mean over blocks of |the mean cosine between two adapters' rows of Up|.

    In task t, counted from 1, it weighs `weight`·e^(−t).
    """

    needs = (Trait.BRANCHES, "adapters")
    shapes_first_task = False
    uses_teacher = False
    takes_known_classes = True

    def __init__(self, weight: NonNegativeFloat = 0.001) -> None:
        super().__init__()
        self.weight = weight

    def loss(self, step: Step) -> dict[str, Tensor]:
        network = step.task.network
        if not network.branches:
            return {}
        earlier = torch.stack([_mean_directions(branch) for branch in network.branches])
        overlap = (earlier * _mean_directions(_wrapper(network))).sum(2).abs().mean(1).sum()
        return {"orthogonality": self.weight * math.exp(-step.task.index - 1) * overlap}


def _wrapper(network: Network) -> nn.Module:
    assert network.wrapper is not None
    return network.wrapper


def _mean_directions(wrapper: nn.Module) -> Tensor:
    return torch.stack([F.normalize(one.up.weight).mean(0) for one in wrapper.modules() if isinstance(one, Adapter)])
