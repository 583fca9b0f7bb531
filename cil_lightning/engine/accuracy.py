"""The Callback that scores every classifier after a task, counting each test image exactly once."""

from typing import cast

import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from torchmetrics.functional.classification import multiclass_confusion_matrix

from cil_lightning.core.learner import Learner
from cil_lightning.data.images import Images
from cil_lightning.store.results import record_task
from cil_lightning.store.run_folder import Results


class AccuracyMatrix(Callback):
    """Ranks take disjoint, unpadded shares, and only integer counts are summed."""

    def __init__(self, test_images: list[Images], results: Results) -> None:
        self.test_images, self.results = test_images, results

    def on_fit_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        learner = cast(Learner, pl_module.learner)
        record_task(self.results, self.count(learner))

    @torch.no_grad()
    def count(self, learner: Learner) -> dict[str, tuple[list[list[int]], int]]:
        """For each classifier, its confusion matrix and its number of top-5 hits."""
        classes, classifiers = learner.task.classes, list(learner.classifiers.values())
        confusion = torch.zeros(len(classifiers), classes, classes, dtype=torch.long, device=learner.device)
        hits = confusion.new_zeros(len(classifiers))
        turns = max(classifier.turns for classifier in classifiers)
        for images in self.test_images[: learner.task.index + 1]:
            views = [learner.reader.shard(images, turn) for turn in range(turns)]
            labels = images.labels[learner.peers.share()].to(learner.device)
            for start in range(0, len(labels), 256):
                truth = labels[start : start + 256]
                features = torch.stack([view[start : start + 256] for view in views])
                for index, classifier in enumerate(classifiers):
                    scores = classifier(features, learner.network)
                    confusion[index] += multiclass_confusion_matrix(
                        scores.argmax(1), truth, classes, validate_args=False
                    )
                    hits[index] += (scores.topk(min(5, classes)).indices == truth[:, None]).sum()
        counts = zip(learner.peers.sum(confusion).tolist(), learner.peers.sum(hits).tolist(), strict=True)
        return dict(zip(learner.classifiers, counts, strict=True))
