"""Rules that choose a class's exemplars."""

import torch
from torch import Tensor

from cil_lightning.data.images import Images
from cil_lightning.ops.herding import herd


class Selection:
    """A rule that chooses a class's exemplars. Override `select`."""

    uses_features = True
    online = False  # True if it chooses without looking at the images, as a single pass demands

    def select(self, images: Images, features: Tensor, count: int) -> Tensor:
        """Indices of `count` of one class's images, best first, since a shrinking budget keeps the first."""
        raise NotImplementedError


class Random(Selection):
    """Chooses exemplars at random."""

    uses_features = False
    online = True

    def select(self, images: Images, features: Tensor, count: int) -> Tensor:
        return torch.randperm(len(images))[:count]


class Herding(Selection):
    """Chooses exemplars one by one, so that their mean feature stays nearest to the class's."""

    def select(self, images: Images, features: Tensor, count: int) -> Tensor:
        return herd(features, count)


SELECTIONS: dict[str, type[Selection]] = {"herding": Herding, "random": Random}
