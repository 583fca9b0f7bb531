"""How the statistics of old classes follow features that a task has changed."""

from collections.abc import Callable

from torch import Tensor

from cil_lightning.features.statistics import Embedding


class Move:
    """Carries an old class's statistics from the teacher's features to the network's, keeping dtype and device."""

    def points(self, label: int, points: Tensor) -> Tensor:
        """Move a class's mean, or rows that stand for the class."""
        raise NotImplementedError

    def gaussian(self, label: int, mean: Tensor, covariance: Tensor) -> tuple[Tensor, Tensor]:
        return self.points(label, mean), covariance


Estimator = Callable[[Embedding], Move]


def unchanged(features: Tensor) -> Tensor:
    """The embedding of statistics that are kept of the features themselves."""
    return features
