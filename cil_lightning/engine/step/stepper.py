"""One whole optimisation step, with no reads from the device."""

from collections.abc import Callable

import torch
from torch import Tensor

from cil_lightning.core.learner import Learner
from cil_lightning.ops.fusion import Compiler, fusing


class Stepper:
    def __init__(
        self,
        learner: Learner,
        optimizer: torch.optim.Optimizer,
        backward: Callable[[Tensor], None] = Tensor.backward,
        compiler: Compiler | None = None,
    ) -> None:
        self.learner, self.optimizer, self.backward, self.compiler = learner, optimizer, backward, compiler
        self.parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]

    def __call__(self, pixels: Tensor, labels: Tensor, weights: Tensor) -> dict[str, Tensor]:
        """The step's loss terms, and their sum as "loss"."""
        self.optimizer.zero_grad()
        with fusing(self.compiler):
            terms = self.learner.losses(pixels, labels, weights)
        loss = torch.stack(list(terms.values())).sum()
        self.backward(loss)
        trainer = self.learner.settings.trainer
        if trainer.gradient_clip_val and trainer.gradient_clip_algorithm == "norm":
            torch.nn.utils.clip_grad_norm_(self.parameters, trainer.gradient_clip_val)
        elif trainer.gradient_clip_val:
            torch.nn.utils.clip_grad_value_(self.parameters, trainer.gradient_clip_val)
        self.optimizer.step()
        return {name: value.detach() for name, value in {**terms, "loss": loss}.items()}
