"""FOSTER (Wang et al., ECCV 2022): a second backbone boosts the old one, and both are then compressed into a student.

As in PyCIL, the two backbones are what is scored. The next task goes on from the student.
"""

from dataclasses import replace
from typing import Annotated

import torch
import torch.nn.functional as F
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from cil_lightning import ClassMap, Demand, Network, Plan, Plugin, Stage, Step, Task, Trait

Beta = Annotated[float, Field(ge=0, lt=1)]


class Boosting(Plugin):
    student: Network
    needs = (Trait.OLD_IMAGES,)
    supplies = (Trait.GROWING_FEATURES, Trait.MAIN_LOSS)
    rules_out = (Trait.FROZEN_BACKBONE, Trait.GROWING_FEATURES, Trait.PROTOTYPES, Trait.MAIN_LOSS)
    shapes_first_task = False
    uses_teacher = False
    takes_known_classes = True

    def __init__(
        self,
        boosting_beta: Beta = 0.96,
        compression_beta: Beta = 0.97,
        weight: NonNegativeFloat = 1,
        temperature: PositiveFloat = 2,
        compression_epochs: PositiveInt = 130,
    ) -> None:
        super().__init__()
        self.betas, self.weight, self.temperature = (boosting_beta, compression_beta), weight, temperature
        self.compression_epochs = compression_epochs

    def add_demand(self, demand: Demand) -> None:
        demand.backbones = 2 if demand.task_index else 1

    def begin_task(self, task: Task) -> None:
        network = task.network
        if task.index > 1:
            network.set_backbones(self.student.backbones)
            network.head.copy_from(self.student.head)
        if task.index:
            self.student = network.copy()
            network.freeze()
            network.set_backbones([*network.backbones, network.copy_backbone()])
            self.auxiliary = nn.Linear(network.backbone_width, task.classes)

    def plan(self, task: Task, plan: Plan) -> None:
        if task.index:
            counts = plan.images.counts(task.classes).clamp_min(1).double()
            inverses = torch.stack([1 / (1 - beta**counts) for beta in self.betas])
            self.class_weights = (inverses / inverses.mean(1, keepdim=True)).float().to(task.device)
            schedule = replace(task.schedule.second_stage(self.compression_epochs, cosine=True), weight_decay=0)
            stage = Stage(
                plan.images, schedule, name="compression", network=self.student, teacher=task.network, plugins=[self]
            )
            plan.later_stages.append(stage)

    def loss(self, step: Step) -> dict[str, Tensor]:
        task, width = step.task, step.task.network.backbone_width
        if not task.index:
            return {}
        if step.stage.name == "compression":
            step.replace_cross_entropy(None)
            # Adding log v multiplies the softmax by v and renormalises it.
            targets = (step.teacher_logits / self.temperature + self.class_weights[1].log()).softmax(1)
            return {"compression": step.mean(self._distance(step.logits, targets))}
        divisors = task.network.head.per_output(self.class_weights[0], 1)
        step.replace_cross_entropy(
            lambda outputs, labels: F.cross_entropy(outputs / divisors, labels, reduction="none")
        )
        with torch.no_grad():
            # Until it is compressed into, the student is the old network, whose backbone gives the first features.
            old_logits = self.student.class_logits(step.features[:, :width])[:, : task.old_classes]
        kept = self._distance(step.logits[:, : task.old_classes], (old_logits / self.temperature).softmax(1))
        auxiliary = task.within_tasks(self.auxiliary(step.features[:, width:]), step.batch.classes)
        alone = F.cross_entropy(auxiliary, step.batch.classes, reduction="none")
        return {"auxiliary": step.mean(alone), "old_classes": self.weight * step.mean(kept)}

    def end_task(self, task: Task) -> None:
        if task.index:
            del self.auxiliary, self.class_weights

    def remap_classes(self, change: ClassMap, task: Task) -> None:
        self.student.remap_classes(change.groups)

    def _distance(self, logits: Tensor, targets: Tensor) -> Tensor:
        return F.cross_entropy(logits / self.temperature, targets, reduction="none")
