"""What every decision rule offers."""

from torch import Tensor

from cil_lightning.config.traits import Trait
from cil_lightning.core.part import Part
from cil_lightning.core.task import Task
from cil_lightning.nets.network import Network
from cil_lightning.nets.view import PLAIN, View


class Classifier(Part):
    """A decision rule. Override `fit` and `forward`. Parameters, buffers and plain attributes are checkpointed."""

    uses_teacher: bool = False  # in tasks that change the features
    refits: bool = False  # it overrides `refit`
    reads_branches: bool = False  # `score` gets the features of each of `network.branches`, and last the network's own

    def grow(self, task: Task) -> None:
        """Take note of the task's classes, before `fit` or `refit`. Some may have no images."""

    def fit(self, task: Task) -> None:
        """Take in the task that has just been trained."""

    def refit(self, features: Tensor, labels: Tensor) -> None:
        """Start anew from the features of images of all classes, which are on the host."""
        raise NotImplementedError

    def forward(self, features: Tensor, network: Network) -> Tensor:
        """N×d features → N×classes scores, on the scale of log-probabilities."""
        raise NotImplementedError

    @property
    def follows_drift(self) -> bool:
        """Whether it keeps statistics of old classes that a drift correction moves."""
        return Trait.HEAD not in self.needs

    @property
    def turns(self) -> int:
        """How many rotations of an image it reads, the upright one first."""
        return 1

    def views(self, network: Network) -> list[View]:
        """Those whose features `score` gets."""
        if self.reads_branches:
            return [*(View(branch=index) for index in range(len(network.branches))), PLAIN]
        return [View(turns) for turns in range(self.turns)]

    def score(self, features: Tensor, network: Network) -> Tensor:
        """The scores from views×N×d features: those of the quarter turns or the branches that it asks for."""
        return self(features[0], network)

    def peak_numbers(self, counts: list[int], width: int) -> int:
        """How many it holds at once, where that is many. `counts` are each class's training images."""
        return 0
