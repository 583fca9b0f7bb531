"""Re-weighting (He et al., CVPRW 2021): an image's cross-entropy is multiplied by N / (C·n_y)."""

from torch import Tensor

from cil_lightning import Plan, Plugin, Step, Task, Trait


class Reweighting(Plugin):
    needs = (Trait.OLD_IMAGES,)
    shapes_first_task = False
    uses_teacher = False
    class_tensors = ()  # Each task weighs anew.
    takes_known_classes = True

    def plan(self, task: Task, plan: Plan) -> None:
        counts = plan.images.counts(task.classes).to(task.device)
        self.class_weights = counts.sum() / (task.classes * counts)

    def loss(self, step: Step) -> dict[str, Tensor]:
        if step.task.old_classes:
            step.weigh_cross_entropy(self.class_weights[step.batch.classes])
        return {}
