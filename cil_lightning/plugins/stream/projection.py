"""The gradient is turned so that it does not raise the loss on a few images of each earlier task.

The reservoir's slots are shared out equally among the run's tasks, and each task keeps its latest images.
"""

import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor, nn

from cil_lightning import Outline, Plan, Plugin, Step, Task, Trait, UserError, ops

# Keeps GEM's programme strictly convex, as in its authors' code.
RIDGE = 1e-3


class Projection(Plugin):
    needs = (Trait.RESERVOIR, Trait.TASK_SIZES)
    rules_out = (Trait.RESERVOIR, Trait.MAIN_LOSS)
    uses_teacher = False
    takes_known_classes = True
    online = True
    class_tensors = ()
    written: Tensor  # images of this task

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("written", torch.zeros((), dtype=torch.long))
        self.earlier: list[Tensor] = []  # the slots of each earlier task
        self.own = torch.empty(0, dtype=torch.long)  # this task's

    def project(self, step: Step, parameters: list[nn.Parameter], gradient: Tensor) -> Tensor:
        """The flat gradient to take in place of this one."""
        raise NotImplementedError

    def check(self, outline: Outline) -> None:
        if outline.memory.quota(1) < (tasks := len(outline.task_sizes)):
            raise UserError(f"Each of the {tasks} tasks needs an exemplar. Set memory.size={tasks} or more.")

    def begin_task(self, task: Task) -> None:
        task.reservoir.reserve("task", 1)

    def plan(self, task: Task, plan: Plan) -> None:
        reservoir = task.reservoir
        share, tasks = reservoir.capacity // len(task.task_sizes), reservoir.values.get_buffer("task")[:, 0]
        earlier = ((reservoir.held & (tasks == index)).nonzero()[:share, 0] for index in range(task.index))
        self.earlier = [slots for slots in earlier if len(slots)]
        # An extension lowers the share. The slots that this frees are taken once no empty one is left.
        order = (~reservoir.held[:-1]).long()
        for slots in self.earlier:
            order[slots] = -1
        self.own = order.argsort(descending=True, stable=True)[: min(share, len(plan.images) or share)]
        self.written.zero_()

    def before_update(self, step: Step) -> None:
        reached = {one: one.grad for one in step.network.parameters() if one.grad is not None}
        if not (self.earlier and reached):
            return
        with torch.enable_grad():
            projected = self.project(step, list(reached), flat(list(reached.values())))
        for gradient, part in zip(reached.values(), projected.split([one.numel() for one in reached]), strict=True):
            gradient.copy_(part.view(gradient.shape))

    def after_step(self, step: Step) -> None:
        task, drawn, group = step.task, step.drawn, step.task.process_group
        turns = self.written + group.all_gather(drawn.weights, drawn.size * group.world_size).long().cumsum(0)
        slots = self.own[(turns[group.shard()] - 1) % len(self.own)]
        task.reservoir.put(drawn, slots, task=torch.full_like(drawn.weights[:, None], task.index))
        self.written.copy_(turns[-1])


class TaskwiseProjection(Projection):
    """GEM (Lopez-Paz and Ranzato, NeurIPS 2017). G has a row for each earlier task's gradient.

    If any of Gg is negative, g gains Gᵀv, where v ≥ `margin` minimises ½·vᵀ(GGᵀ + 0.001·I)v + vᵀGg.
    """

    def __init__(self, margin: NonNegativeFloat = 0.5) -> None:
        super().__init__()
        self.margin = margin

    def project(self, step: Step, parameters: list[nn.Parameter], gradient: Tensor) -> Tensor:
        task = step.task
        batches = (task.as_replayed(task.recall(task.reservoir, slots)) for slots in self.earlier)
        rows = torch.stack([flat(step.on(batch).gradients(parameters)) for batch in batches])
        products, gram = ops.to_float64(rows @ gradient), ops.to_float64(rows @ rows.T)
        gram.diagonal().add_(RIDGE)
        multiples = ops.bounded_minimum(gram, products, self.margin) * (products < 0).any()
        return gradient.addmv(rows.T, multiples.float().to(rows.device))


class AveragedProjection(Projection):
    """A-GEM (Chaudhry et al., ICLR 2019). With r the gradient on a draw of `images`: if g·r < 0, g −= (g·r / r·r)·r."""

    def __init__(self, images: PositiveInt = 128) -> None:
        super().__init__()
        self.images = images

    def project(self, step: Step, parameters: list[nn.Parameter], gradient: Tensor) -> Tensor:
        reservoir, slots = step.task.reservoir, torch.cat(self.earlier)
        among = torch.zeros_like(reservoir.held).index_fill_(0, slots, True)
        reference = flat(step.replay(reservoir, min(self.images, len(slots)), among).gradients(parameters))
        return gradient - (gradient @ reference).clamp_max(0) / (reference @ reference).clamp_min(1e-30) * reference


def flat(tensors: list[Tensor]) -> Tensor:
    return torch.cat([one.flatten() for one in tensors])
