"""Dark Experience Replay (Buzzega et al., NeurIPS 2020, eq. 6): L = CE + α·MSE to stored logits + β·CE.

The two terms come from separate draws on a reservoir, each of `images` or else as many as the batch has. The head has
every class from the start, and the MSE covers them. `label_weight=null` leaves out the second draw.
"""

import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor

from cil_lightning import ClassMap, Demand, Plugin, Step, Task, Trait


class DarkReplay(Plugin):
    needs = (Trait.RESERVOIR, Trait.TASK_SIZES)
    rules_out = (Trait.ROTATIONS, Trait.EXTRA_OUTPUTS)
    uses_teacher = False
    takes_known_classes = True
    online = task_free = True

    def __init__(
        self,
        logit_weight: NonNegativeFloat = 0.3,
        label_weight: NonNegativeFloat | None = 0.5,
        images: PositiveInt | None = None,
    ) -> None:
        super().__init__()
        self.logit_weight, self.label_weight, self.images = logit_weight, label_weight, images

    def add_demand(self, demand: Demand) -> None:
        demand.extra_rows += 1 + (self.label_weight is not None)

    def begin_task(self, task: Task) -> None:
        task.network.head.reserve(sum(task.task_sizes))
        task.reservoir.reserve("logits", task.network.head.outputs)
        task.reservoir.reserve("outputs", 1)  # How many logits an exemplar has: an extension brings more classes.

    def loss(self, step: Step) -> dict[str, Tensor]:
        draws = step.replays(step.task.reservoir, 1 + (self.label_weight is not None), self.images)
        by_logits, by_labels = draws[0], draws[-1]
        logits, outputs = by_logits.batch.stored["logits"], by_logits.batch.stored["outputs"]
        known = torch.arange(logits.shape[1], device=logits.device) < outputs
        gaps = ((by_logits.outputs - logits).square() * known).sum(1) / outputs[:, 0].clamp_min(1)
        terms = {"replayed_logits": self.logit_weight * by_logits.mean(gaps)}
        if self.label_weight is not None:
            terms["replayed_labels"] = self.label_weight * by_labels.cross_entropy()
        return terms

    def after_step(self, step: Step) -> None:
        logits = step.outputs[: step.drawn.size]
        step.task.reservoir.offer(step.drawn, logits=logits, outputs=torch.full_like(logits[:, :1], logits.shape[1]))

    def remap_classes(self, change: ClassMap, task: Task) -> None:
        values = task.reservoir.values
        logits, outputs = values.get_buffer("logits"), values.get_buffer("outputs")
        values.register_buffer("logits", torch.stack([logits[:, group].amax(1) for group in change.groups], dim=1))
        values.register_buffer("outputs", (torch.tensor(change.firsts) < outputs).sum(1, keepdim=True).float())
