"""A classifier's answers as the protocol lets it give them."""

from collections.abc import Iterator

import torch
from torch import Tensor

from cil_lightning.common.errors import UserError
from cil_lightning.core.classifier import Classifier
from cil_lightning.data.images import Images
from cil_lightning.learner.learner import Learner
from cil_lightning.metrics.continual import percent


def scores_of(learner: Learner, classifier: Classifier, features: Tensor, labels: Tensor) -> Iterator[Tensor]:
    """Those of views×N×d features, a chunk of images at a time."""
    for chunk, own in zip(features.split(256, dim=1), labels.split(256), strict=True) if len(labels) else ():
        scores = classifier.score(chunk, learner.network)
        if scores.shape != (len(own), learner.task.classes):
            raise UserError(
                f"{type(classifier).__name__} gave scores of shape {tuple(scores.shape)} for "
                f"{len(own)} images of {learner.task.classes} classes."
            )
        yield learner.as_given(scores, own)


def accuracy_on(learner: Learner, classifier: Classifier, images: Images, among: Tensor | None = None) -> float | None:
    """Over all ranks. `among` has a bool for each class that may be the answer."""
    features = learner.extractor.stack(images, classifier.views(learner.network))
    labels = images.labels[learner.process_group.shard()].to(learner.device)
    chunks = scores_of(learner, classifier, features, labels)
    answers = [(one if among is None else one.masked_fill(~among, -torch.inf)).argmax(1) for one in chunks]
    return percent(int(learner.process_group.sum((torch.cat([labels[:0], *answers]) == labels).sum())), len(images))
