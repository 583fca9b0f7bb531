"""MIR (Aljundi et al., NeurIPS 2019): replay the `candidates` whose loss a step on the new images raises most.

The trial step is plain SGD at the stage's first rate. Where the boundaries are told, only earlier tasks' images are
candidates, as in the code of ER-ACE.
"""

import torch
from pydantic import PositiveInt
from torch import Tensor

from cil_lightning import Batch, Demand, Plugin, Step, Task, Trait


class InterferedReplay(Plugin):
    needs = (Trait.RESERVOIR,)
    rules_out = (Trait.RESERVOIR, Trait.MAIN_LOSS)
    uses_teacher = False
    takes_known_classes = True
    online = task_free = True
    class_tensors = ()

    def __init__(self, candidates: PositiveInt = 50, images: PositiveInt | None = None) -> None:
        super().__init__()
        self.candidates, self.images = candidates, images

    def add_demand(self, demand: Demand) -> None:
        demand.extra_rows += 1

    def begin_task(self, task: Task) -> None:
        task.reservoir.reserve("task", 1)

    def loss(self, step: Step) -> dict[str, Tensor]:
        task, ranks = step.task, step.task.process_group.world_size
        if task.has_boundaries and not task.index:
            return {}
        earlier = task.reservoir.values.get_buffer("task")[:, 0] < task.index if task.has_boundaries else None
        candidates = task.as_replayed(task.draw(task.reservoir, self.candidates, earlier))
        rises = loss_rises(step, candidates).masked_fill(candidates.weights == 0, -torch.inf)
        count = -(-self.images // ranks) if self.images else step.batch.size
        chosen = candidates.take(rises.topk(min(count, candidates.size)).indices)
        return {"replayed_labels": step.on(chosen).cross_entropy()}

    def after_step(self, step: Step) -> None:
        task, drawn = step.task, step.drawn
        index = task.index if task.has_boundaries else 0
        task.reservoir.offer(drawn, task=torch.full_like(drawn.weights[:, None], index))


def loss_rises(step: Step, candidates: Batch) -> Tensor:
    """How far each candidate's loss would rise after a step on the new images alone."""
    parameters = [one for one in step.network.parameters() if one.requires_grad]
    gradients = step.gradients(parameters)
    # Through `data`, since autograd would refuse the step's own backward pass after a change in place.
    weights = [one.data for one in parameters]
    with torch.no_grad():
        before, kept = step.on(candidates).cross_entropies(), [one.clone() for one in weights]
        for weight, gradient in zip(weights, gradients, strict=True):
            weight.sub_(gradient, alpha=step.stage.schedule.lr)
        with step.network.keeping_running_statistics():
            after = step.on(candidates).cross_entropies()
        for weight, value in zip(weights, kept, strict=True):
            weight.copy_(value)
    return after - before
