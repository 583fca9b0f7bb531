"""Replay: a task trains on its new images and the exemplar memory. In a single pass, each batch gains as many."""

from cil_lightning import Batch, Plan, Plugin, Task, Trait


class Replay(Plugin):
    needs = (Trait.MEMORY,)
    supplies = (Trait.OLD_IMAGES,)
    shapes_first_task = False
    uses_teacher = False
    takes_known_classes = True
    online = True

    def plan(self, task: Task, plan: Plan) -> None:
        if not task.single_pass:
            plan.images = task.memory.images + plan.images

    def transform(self, task: Task, batch: Batch) -> Batch:
        if not (task.single_pass and len(task.memory.images)):
            return batch
        drawn = task.draw(task.memory, batch.size * task.process_group.world_size)
        return batch.append(drawn.images, drawn.labels, drawn.classes, drawn.weights)
