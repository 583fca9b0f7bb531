"""Synaptic intelligence (Zenke et al., ICML 2017): a weight matters as far as its path has lowered the loss.

Each step, ω −= gradient·Δθ. After a task, Ω += ω / ((θ − θ_old)² + damping).
"""

import torch
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor

from cil_lightning import Plan, Step, Task

from .penalty import WeightPenalty, penalised


class PathPenalty(WeightPenalty):
    online = True

    def __init__(self, weight: NonNegativeFloat = 0.1, damping: PositiveFloat = 0.1) -> None:
        super().__init__(weight)
        self.damping = damping
        self.tracks: list[list[Tensor]] = []  # for each parameter: ω, its latest gradient, and its value before that

    def plan(self, task: Task, plan: Plan) -> None:
        super().plan(task, plan)
        self.tracks = [[torch.zeros_like(one), torch.zeros_like(one), one.clone()] for one in penalised(task)]

    def before_update(self, step: Step) -> None:
        for parameter, (_, gradient, _) in zip(penalised(step.task), self.tracks, strict=True):
            if parameter.grad is not None:
                # A float16 step whose gradients overflow is skipped, and moves nothing.
                gradient.copy_(parameter.grad.nan_to_num(0, 0, 0))
        super().before_update(step)

    def after_step(self, step: Step) -> None:
        for parameter, (path, gradient, before) in zip(penalised(step.task), self.tracks, strict=True):
            path.addcmul_(gradient, before - parameter)
            before.copy_(parameter)

    def end_task(self, task: Task) -> None:
        travels = zip(penalised(task), self.anchors, self.tracks, strict=True)
        gains = [path / ((now - then).square() + self.damping) for now, then, (path, _, _) in travels]
        self.importance = list(map(torch.add, self.importance, gains)) if self.importance else gains
        self.tracks = []
        super().end_task(task)
