"""The Callback that scores every classifier after a task, counting each test image exactly once."""

from typing import cast

import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from torchmetrics.functional.classification import multiclass_confusion_matrix

from cil_lightning.core.learner import Learner
from cil_lightning.engine.scoring.scored_images import ScoredImages
from cil_lightning.errors import UserError
from cil_lightning.store.results import record_task
from cil_lightning.store.run_folder import Results


class AccuracyMatrix(Callback):
    """Ranks take disjoint, unpadded shares, and only integer counts are summed."""

    def __init__(self, scored: ScoredImages, results: Results) -> None:
        self.scored, self.results = scored, results

    def on_fit_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        learner = cast(Learner, pl_module.learner)
        record_task(self.results, self.count(learner))

    @torch.no_grad()
    def count(self, learner: Learner) -> dict[str, tuple[list[list[int]], int]]:
        """For each classifier, its confusion matrix and its number of top-5 hits."""
        classes, classifiers, truth = learner.task.classes, list(learner.classifiers.values()), self.scored.labels
        turns = max(classifier.turns for classifier in classifiers)
        features = torch.stack([self.scored.features(turn) for turn in range(turns)])
        confusion = torch.zeros(len(classifiers), classes, classes, dtype=torch.long, device=learner.device)
        hits = confusion.new_zeros(len(classifiers))
        for index, classifier in enumerate(classifiers if len(truth) else ()):
            predictions = []
            for chunk, labels in zip(features.split(256, dim=1), truth.split(256), strict=True):
                scores = classifier.score(chunk, learner.network)
                if scores.shape != (len(labels), classes):
                    raise UserError(
                        f"{type(classifier).__name__} gave scores of shape {tuple(scores.shape)} for "
                        f"{len(labels)} images of {classes} classes."
                    )
                predictions.append(scores.argmax(1))
                hits[index] += (scores.topk(min(5, classes)).indices == labels[:, None]).sum()
            confusion[index] = multiclass_confusion_matrix(torch.cat(predictions), truth, classes, validate_args=False)
        counts = zip(learner.peers.sum(confusion).tolist(), learner.peers.sum(hits).tolist(), strict=True)
        return dict(zip(learner.classifiers, counts, strict=True))
