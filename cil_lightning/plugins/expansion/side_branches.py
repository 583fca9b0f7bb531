"""Side branches (SSRE, Zhu et al., CVPR 2022): later tasks train only a 1×1 convolution beside each larger one.

Such a branch adds to the centre of its neighbour's kernel, so it trains as that sum, and is folded in after the task.
"""

import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils import parametrize

from cil_lightning import Network, Outline, Plan, Plugin, Task, Trait, UserError


class SideBranches(Plugin):
    supplies = (Trait.SIDE_BRANCHES,)
    rules_out = (Trait.GROWING_FEATURES, Trait.FROZEN_BACKBONE)
    shapes_first_task = False
    uses_teacher = False
    takes_known_classes = True
    online = True

    def check(self, outline: Outline) -> None:
        if not _convolutions(outline.network):
            raise UserError("side_branches needs a backbone with convolutions larger than 1×1 after its first.")

    def begin_task(self, task: Task) -> None:
        if task.index:
            task.network.freeze()

    def plan(self, task: Task, plan: Plan) -> None:
        # `parametrize` gives each layer a new class, so each task would compile anew.
        task.network.compilable = not task.index
        # Not in `begin_task`: a finished task leaves a plain network, which reopening must not change.
        for layer in _convolutions(task.network) if task.index else ():
            for name, tensor in list(layer.named_parameters()):
                parametrize.register_parametrization(layer, name, Branch(tensor))

    def end_task(self, task: Task) -> None:
        task.network.compilable = True
        for layer in _convolutions(task.network) if task.index else ():
            names = list(layer.parametrizations)  # type: ignore[arg-type]
            for name in names:
                parametrize.remove_parametrizations(layer, name)


class Branch(nn.Module):
    """A trainable change to the centre of a kernel, or to a bias."""

    def __init__(self, tensor: Tensor) -> None:
        super().__init__()
        self.change = nn.Parameter(tensor.new_zeros(*tensor.shape[:2], *[1] * (tensor.ndim - 2)))
        self.padding = [side for size in reversed(tensor.shape[2:]) for side in (size // 2, (size - 1) // 2)]

    def forward(self, tensor: Tensor) -> Tensor:
        return tensor + F.pad(self.change, self.padding)


def _convolutions(network: Network) -> list[nn.Conv2d]:
    layers = [layer for layer in network.backbones.modules() if isinstance(layer, nn.Conv2d)]
    return [layer for layer in layers[1:] if max(layer.kernel_size) > 1]
