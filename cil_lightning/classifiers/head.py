"""The network's own head as a decision rule."""

from torch import Tensor

from cil_lightning import Classifier, Network, Trait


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
