"""Balances a task's training images once, before augmentation (He et al., CVPRW 2021). The memory is not touched."""

from typing import Literal

import torch
from pydantic import PositiveInt

from cil_lightning import Images, Outline, Plan, Plugin, Task, Trait, UserError

Sampler = Literal["oversampling", "undersampling", "smote", "adasyn", "kmeans", "nearmiss", "smote_tomek", "smote_enn"]
SHRINKING = ("undersampling", "kmeans", "nearmiss")
MOST_GIB = 16


class Resampling(Plugin):
    needs = (Trait.OLD_IMAGES,)
    shapes_first_task = False
    uses_teacher = False
    takes_known_classes = True

    def __init__(
        self,
        sampler: Sampler,
        neighbours: PositiveInt = 5,
        version: Literal[1, 2, 3] = 1,
        strategy: Literal["all", "minority"] = "all",
    ) -> None:
        super().__init__()
        self.sampler, self.neighbours, self.version, self.strategy = sampler, neighbours, version, strategy

    @property
    def reads_pixels(self) -> bool:
        return self.sampler not in ("oversampling", "undersampling")

    def check(self, outline: Outline) -> None:
        if self.strategy == "minority" and self.sampler in SHRINKING:
            raise UserError(
                f"strategy=minority fills the smallest class, but {self.sampler} only shrinks classes. "
                "Set method.plugins.resampling.strategy=all, or use a sampler that fills them, such as adasyn."
            )
        gib = len(outline.image_counts) * max(outline.image_counts) * outline.image_size**2 * 3 * 4 / 2**30
        if self.reads_pixels and gib > MOST_GIB:
            raise UserError(
                f"{self.sampler} would hold {gib:.0f} GiB of pixels, past the limit of {MOST_GIB}. "
                "Lower dataset.image_size, or use oversampling, undersampling or kmedoids."
            )

    def plan(self, task: Task, plan: Plan) -> None:
        from . import resamplers

        if not task.old_classes:
            return
        images, labels = plan.images, plan.images.labels.numpy()
        if not self.reads_pixels:
            rows = resamplers.draw_rows(labels, more=self.sampler == "oversampling", strategy=self.strategy)
            plan.images = images[torch.from_numpy(rows)]
            return
        # Distances are those of normalised pixels, in which only the scale of each channel matters.
        scale = 255 * task.network.std.flatten().cpu()
        points = (images.pixels() / scale).flatten(1).numpy()
        if self.sampler == "nearmiss":
            plan.images = images[torch.from_numpy(resamplers.near_miss(points, labels, self.version, self.neighbours))]
            return
        points, labels = resamplers.synthesise(self.sampler, points, labels, self.neighbours, self.strategy)
        pixels = torch.from_numpy(points).view(-1, *images.shape[1:]).mul_(scale).round_().clamp_(0, 255).byte()
        plan.images = Images.of(pixels, torch.from_numpy(labels))
