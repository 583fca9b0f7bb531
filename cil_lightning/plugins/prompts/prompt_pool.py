"""Learning to Prompt (Wang et al., CVPR 2022): the prompts whose keys are nearest an image's query join its tokens.

The features are the mean of those prompts' outputs, and L = CE − λ·Σ cos(query, chosen key). Each image chooses for
itself. The published code lets a batch vote, which tells a test image its task.
"""

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor, nn

from cil_lightning import Outline, Plugin, Step, Task, Trait, Transformer, UserError


class Keys(nn.Module):
    def __init__(self, size: int, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(size, width).uniform_(-1, 1))

    def forward(self, queries: Tensor) -> Tensor:
        # Half precision would tie neighbouring keys.
        with torch.autocast(queries.device.type, enabled=False):
            return F.normalize(queries.float(), dim=1) @ F.normalize(self.weight, dim=1).T


class Prompted(nn.Module):
    def __init__(self, size: int, length: int, chosen: int, width: int) -> None:
        super().__init__()
        self.chosen, self.keys = chosen, Keys(size, width)
        self.prompts = nn.Parameter(torch.empty(size, length, width).uniform_(-1, 1))

    def forward(self, backbone: nn.Module, images: Tensor) -> Tensor:
        vit = Transformer(backbone)
        tokens = vit.tokens(images)
        with torch.no_grad():
            queries = vit.encode(tokens)[:, 0]
        choice = self.keys(queries).topk(self.chosen).indices
        prompts = F.embedding(choice, self.prompts.flatten(1)).unflatten(2, self.prompts.shape[1:]).flatten(1, 2)
        return vit.encode(torch.cat([prompts + vit.class_position, tokens], dim=1), keep=prompts.shape[1]).mean(1)


class PromptPool(Plugin):
    rules_out = (Trait.GROWING_FEATURES,)
    uses_teacher = False
    takes_known_classes = True
    online = task_free = True

    def __init__(
        self, size: PositiveInt = 10, length: PositiveInt = 5, chosen: PositiveInt = 5, pull: NonNegativeFloat = 0.1
    ) -> None:
        super().__init__()
        self.size, self.length, self.chosen, self.pull = size, length, chosen, pull

    def check(self, outline: Outline) -> None:
        _ = Transformer(outline.network.backbones[0]).class_position
        if self.chosen > self.size:
            raise UserError(f"prompt_pool cannot choose {self.chosen} of {self.size} prompts.")

    def begin_task(self, task: Task) -> None:
        if not task.index:
            task.network.wrap("prompts", Prompted(self.size, self.length, self.chosen, task.network.backbone_width))
        task.watch("prompts.keys")

    def loss(self, step: Step) -> dict[str, Tensor]:
        return {"pull": -self.pull * step.mean(step.maps["prompts.keys"].topk(self.chosen).values.sum(1))}
