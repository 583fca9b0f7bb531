"""K-medoids under-sampling (He et al., CVPRW 2021): each class keeps the medoids of its inherited features."""

import numpy as np
import torch

from cil_lightning import Plan, Plugin, Task, Trait, ops


class Medoids(Plugin):
    needs = (Trait.OLD_IMAGES,)
    shapes_first_task = False
    uses_teacher = False
    takes_known_classes = True

    def plan(self, task: Task, plan: Plan) -> None:
        import kmedoids

        if not task.old_classes:
            return
        count = int(plan.images.counts(task.classes).min())
        kept = plan.images[:0]
        for label in range(task.classes):
            members = plan.images[plan.images.rows_of(label)]
            if len(members) > count:
                features = ops.to_float64(task.features(members))
                distances = torch.cdist(features, features).fill_diagonal_(0).cpu().numpy()
                found = kmedoids.fasterpam(distances, count, random_state=np.random.randint(2**31), n_cpu=1)
                members = members[torch.from_numpy(found.medoids.astype(np.int64))]
            kept += members
        plan.images = kept
