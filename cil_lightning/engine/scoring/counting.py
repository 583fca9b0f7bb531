"""Counts every classifier's answers. Ranks take disjoint, unpadded shares, and only integer counts are summed."""

from collections.abc import Sequence

import torch
from torch import Tensor

from cil_lightning.core.classifier import Classifier
from cil_lightning.data.images import Images
from cil_lightning.engine.scoring.answers import accuracy_on, scores_of
from cil_lightning.engine.scoring.own_metrics import own_metrics
from cil_lightning.engine.scoring.scored_images import ScoredImages
from cil_lightning.learner.learner import Learner
from cil_lightning.metrics.table import Counts
from cil_lightning.ops.confidence import BINS, confidence_bins
from cil_lightning.store.results import record_task
from cil_lightning.store.run_folder import Results

UNIT = 2**24  # Confidences are summed as whole numbers of these parts, so that the order does not matter.


@torch.no_grad()
def score_task(
    learner: Learner,
    scored: ScoredImages,
    results: Results,
    training_counts: Sequence[int] = (),
    upcoming: Images | None = None,
    with_own_metrics: bool = False,
) -> None:
    """`upcoming` are the next task's test images, if they can be scored already."""
    in_all_views, counts = [scored.features(view) for view in learner.views], {}
    for name, classifier in learner.classifiers.items():
        features = learner.read_by(classifier, in_all_views)
        counts[name] = _count(learner, scored, classifier, features)._replace(
            future=accuracy_on(learner, classifier, upcoming) if upcoming else None,
            own=_own_metrics(learner, scored, classifier, features) if with_own_metrics else {},
        )
    record_task(results, counts, scored.coverage(), training_counts)


def _own_metrics(
    learner: Learner, scored: ScoredImages, classifier: Classifier, features: Tensor
) -> dict[str, float | None]:
    chunks = [one.float().softmax(1) for one in scores_of(learner, classifier, features, scored.labels)]
    probabilities = torch.cat([features.new_zeros(0, learner.classes), *chunks])
    return own_metrics(learner.settings, *(scored.assemble(one).cpu() for one in (probabilities, scored.labels)))


def _count(learner: Learner, scored: ScoredImages, classifier: Classifier, features: Tensor) -> Counts:
    classes, truth, tasks = learner.classes, scored.labels, learner.class_tasks
    sizes = ((classes,) * 2, (), (learner.tasks_begun, 3), BINS)
    confusion, top5, by_task, gaps = (tasks.new_zeros(size) for size in sizes)
    chunks = scores_of(learner, classifier, features, truth), truth.split(256), scored.tasks.split(256)
    for scores, labels, columns in zip(*chunks, strict=False):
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
        gaps.index_add_(0, confidence_bins(confidence), gap)
    confusion, top5, by_task, gaps = map(learner.process_group.sum, (confusion, top5, by_task, gaps))
    seen, right, within_task = by_task.T.tolist()
    return Counts(confusion.tolist(), int(top5), seen, right, within_task, [gap / UNIT for gap in gaps.tolist()])
