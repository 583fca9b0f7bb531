"""FeTrIL (Petit et al., WACV 2023): the head is fitted on z − μ_n + μ_c, new features moved onto each old mean."""

from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor

from cil_lightning import Plugin, Task, Trait


class FeatureTranslation(Plugin):
    needs = (Trait.PROTOTYPES, Trait.FROZEN_BACKBONE)
    supplies = (Trait.FITTED_HEAD,)
    shapes_first_task = False
    uses_teacher = False
    takes_known_classes = True

    def end_task(self, task: Task) -> None:
        if not task.old_classes and task.plan.stages:
            return
        images = task.new_images
        examples = translate(task.features(images), images.labels, task.prototypes.means, task.old_classes)
        schedule = replace(task.schedule, epochs=task.schedule.epochs or task.schedule.paper_epochs)

        def loss(features: Tensor, labels: Tensor) -> Tensor:
            return F.cross_entropy(task.within_tasks(task.network.class_logits(features), labels), labels)

        task.minimise(task.network.head.parameters(), schedule, lambda: examples, loss)


def translate(features: Tensor, labels: Tensor, means: Tensor, old: int) -> tuple[Tensor, Tensor]:
    """The task's features, then for each old class those of the task's class nearest by cosine, translated."""
    groups, unit = [features[labels == label] for label in labels.unique()], F.normalize(means, dim=1)
    donors = (groups[place] for place in (unit[:old] @ unit[labels.unique()].T).argmax(1).tolist())
    moved = [rows - rows.mean(0) + means[label] for label, rows in enumerate(donors)]
    moved_labels = [torch.full((len(rows),), label) for label, rows in enumerate(moved)]
    return torch.cat([features, *moved]), torch.cat([labels, *moved_labels])
