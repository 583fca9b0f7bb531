"""The head's rows of old classes stay as their task left them (LUCIR, Hou et al., CVPR 2019)."""

from cil_lightning import Outline, Plan, Plugin, Step, Task, UserError


class FixedOldRows(Plugin):
    shapes_first_task = False
    uses_teacher = False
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
            gradient.zero_()

    def after_step(self, step: Step) -> None:
        # Weight decay moves them even without a gradient.
        for old, kept in zip(step.task.network.head.rows_of(step.task.old_classes), self.rows, strict=True):
            old.copy_(kept)

    def end_task(self, task: Task) -> None:
        self.rows = []
