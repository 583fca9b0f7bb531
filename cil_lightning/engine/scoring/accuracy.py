"""The Callback that scores every classifier after a task, counting each test image exactly once."""

from typing import cast

import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from torch import Tensor

from cil_lightning.core.classifier import Classifier
from cil_lightning.core.learner import Learner
from cil_lightning.engine.scoring.scored_images import ScoredImages
from cil_lightning.errors import UserError
from cil_lightning.store.results import Counts, record_task
from cil_lightning.store.run_folder import Results

BINS = 15  # of confidence, equally wide
UNIT = 2**24  # Confidences are summed as whole numbers of these parts, so that the order does not matter.


class AccuracyMatrix(Callback):
    """Ranks take disjoint, unpadded shares, and only integer counts are summed."""

    def __init__(self, scored: ScoredImages, results: Results) -> None:
        self.scored, self.results = scored, results

    def on_fit_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        learner = cast(Learner, pl_module.learner)
        record_task(self.results, self.count(learner))

    @torch.no_grad()
    def count(self, learner: Learner) -> dict[str, Counts]:
        turns = max(classifier.turns for classifier in learner.classifiers.values())
        features = torch.stack([self.scored.features(turn) for turn in range(turns)])
        return {name: self._count(learner, one, features) for name, one in learner.classifiers.items()}

    def _count(self, learner: Learner, classifier: Classifier, features: Tensor) -> Counts:
        classes, truth, sizes = learner.task.classes, self.scored.labels, self.results["task_sizes"]
        sizes, came_with = sizes[: learner.tasks_begun], self.scored.tasks
        tasks = torch.arange(len(sizes)).repeat_interleave(torch.tensor(sizes)).to(learner.device)
        confusion, top5, by_task, gaps = (tasks.new_zeros(size) for size in ((classes,) * 2, (), (len(sizes), 3), BINS))
        chunks = zip(features.split(256, dim=1), truth.split(256), came_with.split(256), strict=True)
        for chunk, labels, columns in chunks if len(truth) else ():
            scores = classifier.score(chunk, learner.network)
            if scores.shape != (len(labels), classes):
                raise UserError(
                    f"{type(classifier).__name__} gave scores of shape {tuple(scores.shape)} for "
                    f"{len(labels)} images of {classes} classes."
                )
            predictions = scores.argmax(1)
            # With deterministic algorithms, torchmetrics' confusion matrix takes images × classes² of memory.
            confusion.view(-1).index_add_(0, labels * classes + predictions, torch.ones_like(predictions))
            top5 += (scores.topk(min(5, classes)).indices == labels[:, None]).sum()
            scores = scores.float()
            among_own = scores.masked_fill(tasks != tasks[labels, None], -torch.inf).argmax(1)
            hits = torch.stack([labels, predictions, among_own], dim=1) == labels[:, None]  # The first counts all.
            by_task.index_add_(0, columns, hits.long())
            confidence = scores.softmax(1).amax(1).nan_to_num(0)
            gap = (confidence * UNIT).round().long() - UNIT * (predictions == labels)
            gaps.index_add_(0, (confidence * BINS).long().clamp_max(BINS - 1), gap)
        confusion, top5, by_task, gaps = map(learner.peers.sum, (confusion, top5, by_task, gaps))
        seen, right, within_task = by_task.T.tolist()
        return Counts(confusion.tolist(), int(top5), seen, right, within_task, [gap / UNIT for gap in gaps.tolist()])
