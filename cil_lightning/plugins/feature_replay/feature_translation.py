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

    def end_task(self, task: Task) -> None:
        if not task.old_classes and task.plan.stages:
            return
        examples = translate(task.features(task.new_images), task.new_images.labels, task.prototypes.means)
        schedule = replace(task.schedule, epochs=task.schedule.epochs or task.schedule.paper_epochs)

        def loss(features: Tensor, labels: Tensor) -> Tensor:
            return F.cross_entropy(task.network.class_logits(features), labels)

        task.minimise(task.network.head.parameters(), schedule, lambda: examples, loss)


def translate(features: Tensor, labels: Tensor, means: Tensor) -> tuple[Tensor, Tensor]:
    """The new classes' features, then for each old class those of the new class nearest by cosine, translated."""
    old = int(labels.min())
    unit = F.normalize(means, dim=1)
    donors = (old + (unit[:old] @ unit[old:].T).argmax(1)).tolist()
    moved = [features[labels == donor] - means[donor] + means[label] for label, donor in enumerate(donors)]
    moved_labels = [torch.full((len(rows),), label) for label, rows in enumerate(moved)]
    return torch.cat([features, *moved]), torch.cat([labels, *moved_labels])
