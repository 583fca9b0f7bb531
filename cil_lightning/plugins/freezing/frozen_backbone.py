"""Keeps the backbone as the first task left it, or as it started."""

from cil_lightning import Demand, Outline, Plan, Plugin, Task, Trait, notice


class FrozenBackbone(Plugin):
    """Other plugins' modules go on training. So does the head, unless `train_head` is false or it would serve nothing.

    Where nothing is left to train, a task takes no step, and each image's features are computed once.
    """

    supplies = (Trait.FROZEN_BACKBONE,)
    uses_teacher = False
    takes_known_classes = takes_named_classes = True
    online = True

    def __init__(self, from_start: bool = False, train_head: bool | None = None) -> None:
        super().__init__()
        self.from_start, self.train_head = from_start, train_head
        self.shapes_first_task, self.task_free = from_start, from_start and train_head is not False

    def check(self, outline: Outline) -> None:
        backbone = outline.network.settings.backbone
        if self.from_start and not backbone.pretrained and backbone.kind != "custom":
            notice(
                "The backbone is frozen with its random weights. For pretrained ones, add backbone=hf. "
                "To train it, choose a method such as method=replay."
            )

    def add_demand(self, demand: Demand) -> None:
        if demand.task_index or self.from_start:
            demand.frozen = True
            demand.head_frozen_by = "method.plugins.frozen_backbone.train_head" if self.train_head is False else None

    def begin_task(self, task: Task) -> None:
        if task.index or self.from_start:
            task.network.freeze()

    def plan(self, task: Task, plan: Plan) -> None:
        head = task.network.head
        scored = Trait.HEAD in task.traits and Trait.FITTED_HEAD not in task.traits
        useful = scored or bool(set(task.trainable) - set(head.parameters()))
        if (task.index or self.from_start) and not (useful if self.train_head is None else self.train_head):
            plan.frozen.append(head)
