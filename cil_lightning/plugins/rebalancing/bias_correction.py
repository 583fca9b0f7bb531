"""The bias-correction layer (BiC, Wu et al., CVPR 2019): new logits become α·o + β, fitted on held-out images."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

import torch
import torch.nn.functional as F
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from cil_lightning import Outline, Plan, Plugin, Task, Trait, UserError


class BiasCorrection(Plugin):
    """`choice` holds out each class's first images or random ones. Under herding the first are the best exemplars.

    In PyCIL every task's α and β stay and act in later training (`keep`), and their loss takes the softmax of what
    are probabilities already (`softmax_twice`).
    """

    needs = (Trait.MEMORY, Trait.OLD_IMAGES)
    supplies = (Trait.CORRECTION,)
    shapes_first_task = False
    uses_teacher = False
    takes_known_classes = True

    def __init__(
        self,
        held_out: Annotated[float, Field(gt=0, lt=1)] = 0.1,
        paper_epochs: PositiveInt = 140,
        lr: PositiveFloat = 0.01,
        drops: Sequence[PositiveInt] = (70, 100),
        shift_penalty: NonNegativeFloat = 0.1,
        choice: Literal["first", "random"] = "first",
        optimizer: Literal["adam", "sgd"] = "adam",
        weight_decay: NonNegativeFloat = 0,
        keep: bool = False,
        softmax_twice: bool = False,
    ) -> None:
        super().__init__()
        self.held_out, self.paper_epochs, self.lr, self.drops = held_out, paper_epochs, lr, drops
        self.shift_penalty, self.choice, self.optimizer = shift_penalty, choice, optimizer
        self.weight_decay, self.keep, self.softmax_twice = weight_decay, keep, softmax_twice

    def check(self, outline: Outline) -> None:
        old = sum(outline.task_sizes[:-1])
        if old and outline.memory.quota(old) < 2:
            raise UserError(f"bias_correction needs two exemplars a class. Set memory.size={2 * old} or more.")

    def begin_task(self, task: Task) -> None:
        task.network.correction.kept |= self.keep

    def plan(self, task: Task, plan: Plan) -> None:
        if task.old_classes:
            count = max(1, int(self.held_out * task.memory.quota(task.old_classes)))
            # Every class keeps an image to train on.
            limits = (plan.images.counts(task.classes) - 1).clamp(max=count)
            images = plan.images.shuffled() if self.choice == "random" else plan.images
            held = images.places_in_class() < limits[images.labels]
            plan.held_out, plan.images = images[held], images[~held]

    def end_task(self, task: Task) -> None:
        held_out, network = task.plan.held_out, task.network
        if not len(held_out):
            return
        new = task.present
        alpha, beta = (nn.Parameter(torch.tensor([start], device=task.device)) for start in (1.0, 0.0))

        def examples() -> tuple[Tensor, Tensor]:
            return network.correction(network.class_logits(task.augmented_features(held_out))), held_out.labels

        def loss(logits: Tensor, labels: Tensor) -> Tensor:
            corrected = torch.where(new, alpha * logits + beta, logits)
            corrected = corrected.softmax(1) if self.softmax_twice else corrected
            return F.cross_entropy(corrected, labels) + self.shift_penalty * beta.square().sum() / 2

        schedule = task.schedule.second_stage(self.paper_epochs, 1, self.drops)
        own = replace(schedule, optimizer=self.optimizer, lr=self.lr, weight_decay=self.weight_decay, decay_biases=True)
        task.minimise([alpha, beta], own, examples, loss)
        network.correction.apply_affine(torch.where(new, alpha, 1.0), torch.where(new, beta, 0.0))
