"""The exemplar memory. It holds its own pixels, so a run can go on without the old data."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from cil_lightning import settings
from cil_lightning.data.images import Images
from cil_lightning.ops.herding import herd


class Memory(nn.Module):
    """Each class's exemplars are kept best first, so a shrinking budget keeps a prefix."""

    def __init__(self, budget: settings.Memory, image_size: int) -> None:
        super().__init__()
        self.budget = budget
        self.images = Images.of(torch.empty(0, image_size, image_size, 3, dtype=torch.uint8), torch.empty(0))
        # For each class, which of its training images were ever chosen; the analyses redraw the memory from it.
        self.picks: list[Tensor] = []

    def quota(self, classes: int) -> int:
        return self.budget.quota(classes)

    def update(self, new: Images, classes: int, features: Callable[[Images], Tensor]) -> None:
        quota = self.quota(classes)
        kept = self.images.first_per_class(quota)
        new_features = features(new) if self.budget.selection == "herding" and quota else None
        for label in range(len(self.picks), classes):
            rows = new.rows_of(label)
            picks = torch.randperm(len(rows))[:quota] if new_features is None else herd(new_features[rows], quota)
            self.picks.append(picks.clone())
            kept += new[rows[picks]]
        self.images = Images.of(kept.pixels(), kept.labels)

    def get_extra_state(self) -> dict[str, Any]:
        return {"pixels": self.images.pixels(), "labels": self.images.labels, "picks": self.picks}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        self.images, self.picks = Images.of(state["pixels"], state["labels"]), list(state["picks"])
