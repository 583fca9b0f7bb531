"""A new class's row starts along its mean unit feature, at the old rows' mean length (LUCIR's code)."""

import torch.nn.functional as F

from cil_lightning import Plan, Plugin, Task


class Imprinting(Plugin):
    shapes_first_task = False
    uses_teacher = False
    takes_known_classes = True

    def plan(self, task: Task, plan: Plan) -> None:
        if old := task.old_classes:
            head = task.network.head
            directions = F.normalize(task.statistics(embed=F.normalize).means).float().to(task.device)
            rows = head.rows_of(task.classes)[0].unflatten(0, (task.classes, -1))
            # Further proxies and views keep their random start, or they could never part.
            rows[old:, 0] = directions[len(task.revisited) :] * rows[:old].norm(dim=2).mean()
