"""Counts every classifier's answers. Ranks take disjoint, unpadded shares, and only integer counts are summed."""

import torch
from torch import Tensor

from cil_lightning.common.errors import UserError
from cil_lightning.core.classifier import Classifier
from cil_lightning.engine.scoring.scored_images import ScoredImages
from cil_lightning.learner.learner import Learner
from cil_lightning.metrics.table import Counts
from cil_lightning.store.results import record_task
from cil_lightning.store.run_folder import Results

BINS = 15  # of confidence, equally wide
UNIT = 2**24  # Confidences are summed as whole numbers of these parts, so that the order does not matter.


@torch.no_grad()
def score_task(learner: Learner, scored: ScoredImages, results: Results) -> None:
    features = torch.stack([scored.features(turn) for turn in range(learner.turns)])
    sizes = results["task_sizes"][: learner.tasks_begun]
    counts = {name: _count(learner, scored, sizes, one, features) for name, one in learner.classifiers.items()}
    record_task(results, counts, scored.coverage())


def _count(
    learner: Learner, scored: ScoredImages, sizes: list[int], classifier: Classifier, features: Tensor
) -> Counts:
    classes, truth, came_with = learner.task.classes, scored.labels, scored.tasks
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
    confusion, top5, by_task, gaps = map(learner.process_group.sum, (confusion, top5, by_task, gaps))
    seen, right, within_task = by_task.T.tolist()
    return Counts(confusion.tolist(), int(top5), seen, right, within_task, [gap / UNIT for gap in gaps.tolist()])
