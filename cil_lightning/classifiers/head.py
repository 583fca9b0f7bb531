"""The network's own head as a decision rule."""

import torch
from torch import Tensor

from cil_lightning import Classifier, Network, Task, Trait


class CorrectedHead(Classifier):
    """Its logits after any plugin's correction."""

    needs = (Trait.HEAD,)
    takes_known_classes = True
    online = task_free = True

    def forward(self, features: Tensor, network: Network) -> Tensor:
        return network.correction(network.class_logits(features))


class UncorrectedHead(Classifier):
    """Its logits before that correction."""

    needs = (Trait.HEAD,)
    takes_known_classes = True
    online = task_free = True

    def forward(self, features: Tensor, network: Network) -> Tensor:
        return network.class_logits(features)


class TurnedHead(CorrectedHead):
    """Where a plugin teaches rotations as classes, the mean of each quarter turn's own logits.

    Old classes keep their turned outputs only if their exemplars are turned too. `rotations` leaves those of a single
    pass upright, so use `random_turns` there.
    """

    class_tensors = ()

    def __init__(self) -> None:
        super().__init__()
        self.learned_turns = 1

    @property
    def turns(self) -> int:
        return self.learned_turns

    def fit(self, task: Task) -> None:
        self.learned_turns = 4 if Trait.ROTATIONS in task.traits else 1

    def score(self, features: Tensor, network: Network) -> Tensor:
        head = network.head
        own = [head.per_class(head(features[turn])[:, turn:]) for turn in range(self.turns)]
        return network.correction(torch.stack(own).mean(0))
