"""What every decision rule offers, and the head as one."""

from typing import TYPE_CHECKING, ClassVar

from torch import Tensor, nn

from cil_lightning.nets.network import Network

if TYPE_CHECKING:
    from cil_lightning.core.learner import Learner


class Classifier(nn.Module):
    rules_out: ClassVar[tuple[str, ...]] = ()  # of what plugins supply

    @property
    def turns(self) -> int:
        """How many rotations of an image it reads, the upright one first."""
        return 1

    def peak_numbers(self, classes: int, width: int) -> int:
        """How many it holds at once, where that is many."""
        return 0

    def fit(self, learner: "Learner") -> None:
        """Take in the task that has just been trained."""

    def forward(self, features: Tensor, network: Network) -> Tensor:
        """turns×N×d features → N×classes scores, on the scale of log-probabilities."""
        raise NotImplementedError


class CorrectedHead(Classifier):
    def forward(self, features: Tensor, network: Network) -> Tensor:
        return network.correction(network.class_logits(features[0]))


class UncorrectedHead(Classifier):
    def forward(self, features: Tensor, network: Network) -> Tensor:
        return network.class_logits(features[0])
