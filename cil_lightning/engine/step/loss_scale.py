"""The backward pass under float16, which would round small gradients to zero unless the loss is scaled up."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from cil_lightning.ops.process_group import ProcessGroup

STEPS_TO_DOUBLE = 2000
SMALLEST = 2.0**-8  # A gradient that overflows even here is not finite at any scale, and the run has diverged.


@dataclass
class LossScale:
    """Where torch's GradScaler skips an update that overflows, this repeats the backward pass at half the scale."""

    scale: float = 2.0**16
    steps: int = 0  # since the scale last changed

    def backward(
        self, loss: Tensor, parameters: list[nn.Parameter], run: Callable[..., None], process_group: ProcessGroup
    ) -> None:
        """Adds the unscaled gradients to those that the parameters have."""
        earlier = [one.grad for one in parameters]
        while True:
            for one in parameters:
                one.grad = None
            run(loss * self.scale, retain_graph=True)
            largest = nn.utils.get_total_norm([one.grad for one in parameters if one.grad is not None], torch.inf)
            # All ranks repeat it, since a backward pass may hold collectives.
            if not process_group.max(not largest.isfinite())[0] or self.scale <= SMALLEST:
                break
            self.scale, self.steps = self.scale / 2, 0
        for one, before in zip(parameters, earlier, strict=True):
            if one.grad is not None:
                one.grad.div_(self.scale)
            if before is not None:
                one.grad = before if one.grad is None else before.add_(one.grad)
        self.steps += 1
        if self.steps == STEPS_TO_DOUBLE:
            self.scale, self.steps = self.scale * 2, 0
