"""RAPF (Huang et al., ECCV 2024): one square matrix W maps an image's embedding before it meets the names.

After a task, with U S Vᵀ the W before it: A = S Vᵀ, B = UᵀW, m = min(1, |B − A| / max |B − A| + mix_bias), and
W ← U (m ⊙ B + (1 − m) ⊙ A). So only the largest changes are kept whole.
"""

from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn

from cil_lightning import ClassTexts, Plan, Plugin, Step, Task, Trait, ops


class Mapped(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.map = nn.Linear(width, width, bias=False)

    def forward(self, images: Tensor, texts: ClassTexts) -> Tensor:
        return texts.plain_logits(self.map(images))


class NameAdapter(Plugin):
    """A `mix_bias` of 1 keeps all that a task has learned."""

    needs = (Trait.CLASS_TEXTS,)
    supplies = (Trait.MAIN_LOSS, "name_cosines")
    rules_out = (Trait.MAIN_LOSS, Trait.HEAD, Trait.GROWING_FEATURES, Trait.ROTATIONS, Trait.EXTRA_OUTPUTS)
    uses_teacher = False
    takes_known_classes = True
    class_tensors = ()

    def __init__(self, mix_bias: Annotated[float, Field(ge=0, le=1)] = 0.6) -> None:
        super().__init__()
        self.mix_bias = mix_bias
        self.before: Tensor | None = None

    def begin_task(self, task: Task) -> None:
        if not task.index:
            task.network.texts.comparison = Mapped(task.network.texts.width)

    def plan(self, task: Task, plan: Plan) -> None:
        plan.frozen.append(task.network.head)
        self.before = _weight(task).clone() if task.index else None

    def loss(self, step: Step) -> dict[str, Tensor]:
        step.replace_logits(step.network.texts(step.features))
        return {}

    def end_task(self, task: Task) -> None:
        if self.before is not None:
            before, now = ops.to_float64(self.before), ops.to_float64(_weight(task))
            axes = torch.linalg.svd(before).U
            moved = axes.T @ (now - before)
            kept = (moved.abs() / moved.abs().max() + self.mix_bias).nan_to_num(1).clamp_max(1)
            _weight(task).copy_(before + axes @ (kept * moved))
        self.before = None


def _weight(task: Task) -> Tensor:
    return task.network.texts.get_parameter("comparison.map.weight")
