"""DualPrompt (Wang et al., ECCV 2022): a prefix that all tasks share, and in later blocks one for each task.

A task trains its own, with L = CE − λ·cos(query, its key). A test image gets that of the key nearest its own query.
"""

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt
from torch import Tensor, nn

from cil_lightning import Outline, Plugin, Step, Task, Trait, Transformer


def _uniform(*shape: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(shape).uniform_(-1, 1))


class TaskKeys(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.of_tasks = nn.ParameterList()

    def forward(self, queries: Tensor) -> Tensor:
        return F.cosine_similarity(queries.float()[:, None], torch.stack(list(self.of_tasks)), dim=2)


class Prefixed(nn.Module):
    """A prefix is blocks×2×length×width: keys, then values."""

    def __init__(self, shared: nn.Parameter, first: nn.Parameter) -> None:
        super().__init__()
        self.shared, self.of_tasks, self.keys = shared, nn.ParameterList(), TaskKeys()
        self.add_task(first)

    def add_task(self, prefix: Tensor) -> None:
        for earlier in (self.of_tasks, self.keys):
            earlier.requires_grad_(False)
        self.of_tasks.append(nn.Parameter(prefix.detach().clone()))
        self.keys.of_tasks.append(_uniform(prefix.shape[-1]))

    def forward(self, backbone: nn.Module, images: Tensor) -> Tensor:
        vit = Transformer(backbone)
        tokens = vit.tokens(images)
        with torch.no_grad():
            queries = vit.encode(tokens)[:, 0]
        nearest, rows = self.keys(queries).argmax(1), (tokens.shape[0], -1, -1, -1, -1)
        own = self.of_tasks[-1].expand(rows) if self.training else torch.stack(list(self.of_tasks))[nearest]
        blocks = torch.cat([self.shared.expand(rows), own], dim=1).unbind(1)
        return vit.encode(tokens, prefixes={index: (one[:, 0], one[:, 1]) for index, one in enumerate(blocks)})[:, 0]


class DualPrompts(Plugin):
    rules_out = (Trait.GROWING_FEATURES,)
    uses_teacher = False
    takes_known_classes = True
    online = True

    def __init__(
        self,
        length: PositiveInt = 5,
        shared_blocks: NonNegativeInt = 2,
        task_blocks: PositiveInt = 3,
        pull: NonNegativeFloat = 0.1,
    ) -> None:
        super().__init__()
        self.length, self.blocks, self.pull = length, (shared_blocks, task_blocks), pull

    def check(self, outline: Outline) -> None:
        Transformer(outline.network.backbones[0], least_depth=sum(self.blocks))

    def begin_task(self, task: Task) -> None:
        network = task.network
        if not task.index:
            network.wrap(
                "prompts", Prefixed(*(_uniform(n, 2, self.length, network.backbone_width) for n in self.blocks))
            )
        elif isinstance(prompts := network.extensions["prompts"], Prefixed):
            prompts.add_task(prompts.of_tasks[-1])
        task.watch("prompts.keys")

    def loss(self, step: Step) -> dict[str, Tensor]:
        return {"pull": -self.pull * step.mean(step.maps["prompts.keys"][:, -1])}
