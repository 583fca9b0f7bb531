"""The head's rows of old classes stay as they are, in a task without their images (LUCIR, Hou et al., CVPR 2019)."""

from torch import Tensor

from cil_lightning import Outline, Plan, Plugin, Step, Task, UserError


class FixedOldRows(Plugin):
    shapes_first_task = False
    uses_teacher = False
    takes_known_classes = True
    online = True
    class_tensors = ()

    def check(self, outline: Outline) -> None:
        if not outline.network.settings.head.keep_old_rows:
            raise UserError(
                "head.keep_old_rows=false starts the old classes' rows at random, and the plugin fixed_old_rows would "
                "hold them there. Set head.keep_old_rows=true."
            )

    def plan(self, task: Task, plan: Plan) -> None:
        self.rows = [old.clone() for old in task.network.head.rows_of(task.old_classes)]

    def before_update(self, step: Step) -> None:
        # Or they would count towards a clipped norm.
        for gradient in step.task.network.head.rows_of(step.task.old_classes, gradients=True):
            gradient.masked_fill_(_held(step.task, gradient), 0)

    def after_step(self, step: Step) -> None:
        # Weight decay moves them even without a gradient.
        for old, kept in zip(step.task.network.head.rows_of(step.task.old_classes), self.rows, strict=True):
            old.copy_(kept.where(_held(step.task, old), old))

    def end_task(self, task: Task) -> None:
        self.rows = []


def _held(task: Task, rows: Tensor) -> Tensor:
    absent = ~task.present[: task.old_classes, None]
    return absent.expand(-1, len(rows) // max(task.old_classes, 1)).reshape(len(rows), *[1] * (rows.ndim - 1))
