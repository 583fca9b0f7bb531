"""Zero-shot prediction: the class whose name is nearest to the image, by the cosine of their embeddings."""

from torch import Tensor

from cil_lightning import Classifier, Network, Trait


class ClassNames(Classifier):
    needs = (Trait.CLASS_TEXTS,)
    rules_out = (Trait.GROWING_FEATURES,)
    takes_known_classes = takes_named_classes = True
    online = task_free = True
    follows_drift = False

    def forward(self, features: Tensor, network: Network) -> Tensor:
        return network.texts(features)
