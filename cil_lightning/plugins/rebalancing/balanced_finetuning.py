"""Balanced fine-tuning (EEIL, Castro et al., ECCV 2018): a last stage with as many images of new classes as of old."""

from collections.abc import Sequence

from pydantic import PositiveFloat, PositiveInt

from cil_lightning import Plan, Plugin, Stage, Task, Trait


class BalancedFinetuning(Plugin):
    needs = (Trait.MEMORY, Trait.OLD_IMAGES)
    shapes_first_task = False
    uses_teacher = False
    takes_known_classes = True

    def __init__(
        self,
        paper_epochs: PositiveInt = 30,
        lr_factor: PositiveFloat = 0.1,
        drops: Sequence[PositiveInt] = (10, 20),
        cosine: bool = False,
    ) -> None:
        super().__init__()
        self.paper_epochs, self.lr_factor, self.drops, self.cosine = paper_epochs, lr_factor, drops, cosine

    def plan(self, task: Task, plan: Plan) -> None:
        if task.old_classes and plan.schedule.epochs:
            images, quota = task.memory.images + task.new_images.shuffled(), task.memory.quota(task.old_classes)
            balanced = (images.shuffled() if task.revisited else images).first_per_class(quota)
            schedule = task.schedule.second_stage(self.paper_epochs, self.lr_factor, self.drops, self.cosine)
            plan.later_stages.append(Stage(balanced, schedule, name="balanced"))
