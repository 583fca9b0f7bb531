"""One whole optimisation step, with no reads from the device."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor

from cil_lightning.common.errors import UserError
from cil_lightning.core.plan import Stage
from cil_lightning.data.batch import Inputs
from cil_lightning.engine.step.gradients import GradientAverage
from cil_lightning.engine.step.loss_scale import LossScale
from cil_lightning.learner.learner import Learner
from cil_lightning.ops.compile_marks import Compiler, compiling
from cil_lightning.ops.flops import FlopCount
from cil_lightning.optim.optimiser import Optimiser

UNWATCHED = nullcontext()


class Stepper:
    """The steps of one stage."""

    def __init__(
        self,
        learner: Learner,
        stage: Stage,
        backward: Callable[..., None] = Tensor.backward,
        compiler: Compiler | None = None,
        announce: Callable[[str, torch.optim.Optimizer], None] | None = None,
    ) -> None:
        """`announce` calls Lightning's hook of that name, if a callback has one within the step."""
        self.announce = announce
        self.learner, self.stage, self.backward, self.compiler = learner, stage, backward, compiler
        self.options = learner.settings.trainer
        self.optimiser = Optimiser(stage.schedule, learner.parameters(), learner.groups(stage))
        self.average = GradientAverage(self.optimiser.parameters, learner.process_group)
        self.loss_scale = LossScale() if learner.network.autocast_to == torch.float16 else None
        # A slowed backbone hardly moves, so its large gradient must not shrink the head's.
        backbones = (stage.network or learner.network).backbones
        slowed = set(backbones.parameters() if learner.settings.train.backbone_rate < 1 else ())
        parts = ([one for one in self.optimiser.parameters if (one in slowed) == slow] for slow in (True, False))
        self._clipped_together = list(filter(None, parts))
        self.accumulating = False  # gradients await an update
        self.flops: int | None = None  # of one step over all ranks, once one has been counted

    def counted(self, inputs: Inputs, update: bool = True) -> dict[str, Tensor]:
        """A step whose operations are counted. Compiled code would hide its own."""
        compiler, self.compiler = self.compiler, None
        with FlopCount() as count:
            terms = self(inputs, update)
        self.compiler, self.flops = compiler, count.total * self.learner.process_group.world_size
        return terms

    def __call__(
        self, inputs: Inputs, update: bool = True, watch: AbstractContextManager = UNWATCHED
    ) -> dict[str, Tensor]:
        """The step's loss terms, their sum as "loss", and what plugins log. All their code runs under `watch`."""
        if not self.accumulating:
            if self.announce:
                self.announce("on_before_zero_grad", self.optimiser.torch)
            self.optimiser.torch.zero_grad()
        plugins = self.learner.acting(self.stage).values()
        with watch, compiling(self.compiler), self.learner.task.synchronised_norms():
            step, terms = self.learner.losses(self.stage, inputs)
        loss = torch.stack(list(terms.values())).sum()
        if not loss.requires_grad:
            raise UserError(
                f"In task {self.learner.tasks_begun} the loss depends on nothing that trains. Is all frozen?"
            )
        batches = self.options.accumulate_grad_batches
        share = loss / batches if batches > 1 else loss
        if self.loss_scale:
            self.loss_scale.backward(share, self.optimiser.parameters, self.backward, self.learner.process_group)
        else:
            self.backward(share)
        self.accumulating = not update
        if update:
            if self.learner.process_group.is_distributed:
                self.average()
            with watch, torch.no_grad():
                for plugin in plugins:
                    plugin.before_update(step)
            if self.announce:
                self.announce("on_before_optimizer_step", self.optimiser.torch)
            self._clip()
            self.optimiser.torch.step()
        with watch, torch.no_grad():
            for plugin in plugins:
                plugin.after_step(step)
        return {name: value.detach() for name, value in {**step.logged, **terms, "loss": loss}.items()}

    def _clip(self) -> None:
        self.optimiser.clip_groups()
        if (limit := self.options.gradient_clip_val) and self.options.gradient_clip_algorithm == "norm":
            for parameters in self._clipped_together:
                torch.nn.utils.clip_grad_norm_(parameters, limit)
        elif limit:
            torch.nn.utils.clip_grad_value_(self.optimiser.parameters, limit)
