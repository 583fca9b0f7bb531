"""LoRA in the text tower's keys and values, under a cross-entropy of images against names (MG-CLIP, ICCV 2025).

After a task, all classes' names are embedded anew, so prediction needs no text tower.
"""

from functools import partial

import torch
import torch.nn.functional as F
from pydantic import PositiveInt
from torch import Tensor, nn

from cil_lightning import Plan, Plugin, Step, Task, Trait, UserError

from .modules import key_value_start, key_value_term


class TextLora(Plugin):
    """A step embeds the sentences of the classes that the task has images of."""

    needs = (Trait.CLASS_TEXTS,)
    supplies = (Trait.MAIN_LOSS,)
    rules_out = (Trait.MAIN_LOSS, Trait.HEAD, Trait.GROWING_FEATURES, Trait.ROTATIONS, Trait.EXTRA_OUTPUTS)
    uses_teacher = False
    takes_known_classes = True
    class_tensors = ("tokens",)
    tokens: Tensor  # classes×templates×length
    shown: Tensor

    def __init__(self, rank: PositiveInt = 8) -> None:
        super().__init__()
        self.rank = rank
        # One row a block. They get their shape in `plan`, so that reopening a run loads no tower.
        self.down, self.up = nn.Parameter(torch.empty(0)), nn.Parameter(torch.empty(0))
        self.register_buffer("tokens", torch.empty(0, dtype=torch.long))
        self.register_buffer("shown", torch.empty(0), persistent=False)

    def plan(self, task: Task, plan: Plan) -> None:
        plan.frozen.append(task.network.head)
        tower = task.text_tower
        if not task.index:
            starts = zip(*(key_value_start(tower.width, self.rank) for _ in range(tower.depth)), strict=True)
            self.down.data, self.up.data = (torch.stack(one).to(task.device) for one in starts)
        if task.new_classes:
            if task.index and task.sentences.tokens.shape[1] != (count := self.tokens.shape[1]):
                raise UserError(f"text_lora began with {count} templates. Give as many in text.templates.")
            self.tokens = torch.cat([self.tokens, task.sentences.tokens.to(task.device)])
        self.shown = plan.images.labels.unique().to(task.device)

    def loss(self, step: Step) -> dict[str, Tensor]:
        texts = step.network.texts
        names = texts.embeddings.index_copy(0, self.shown, self._embedded(step.task, self.tokens[self.shown]))
        step.replace_logits(texts.scale * F.normalize(texts.project(step.features)) @ names.T)
        return {}

    def end_task(self, task: Task) -> None:
        task.network.texts.embeddings = torch.cat([self._embedded(task, one) for one in self.tokens.split(8)])

    def _embedded(self, task: Task, tokens: Tensor) -> Tensor:
        blocks = enumerate(zip(self.down, self.up, strict=True))
        additions = {f"qkv_{index}": partial(key_value_term, down, up) for index, (down, up) in blocks}
        sentences = F.normalize(task.text_tower(tokens.flatten(0, 1), additions))
        return F.normalize(sentences.unflatten(0, tokens.shape[:2]).mean(1))
