"""The network's own head as a decision rule."""

from torch import Tensor

from cil_lightning import Classifier, Network, Trait


class CorrectedHead(Classifier):
    needs = (Trait.HEAD,)

    def forward(self, features: Tensor, network: Network) -> Tensor:
        return network.correction(network.class_logits(features))


class UncorrectedHead(Classifier):
    needs = (Trait.HEAD,)

    def forward(self, features: Tensor, network: Network) -> Tensor:
        return network.class_logits(features)
