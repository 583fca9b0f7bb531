"""Balanced fine-tuning (EEIL, Castro et al., ECCV 2018): a last stage with as many images of new classes as of old."""

from collections.abc import Sequence

from pydantic import PositiveFloat, PositiveInt

from cil_lightning import Plan, Plugin, Stage, Task, Trait


class BalancedFinetuning(Plugin):
    needs = (Trait.MEMORY, Trait.OLD_IMAGES)
    shapes_first_task = False
    uses_teacher = False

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
            balanced = task.memory.images + task.new_images.shuffled().first_per_class(
                task.memory.quota(task.old_classes)
            )
            schedule = task.schedule.second_stage(self.paper_epochs, self.lr_factor, self.drops, self.cosine)
            plan.later_stages.append(Stage(balanced, schedule, name="balanced"))
