"""Every metric that a classifier gets after each task. results.json, the loggers and the reports all follow this."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

from cil_lightning.metrics.continual import backward_transfer, forgetting, harmonic_mean, mean, percent

Matrix = Sequence[Sequence[float | None]]
# A class's training images, as Liu et al. (CVPR 2019) group them.
MANY, MEDIUM, FEW = range(101, 2**63), range(20, 101), range(20)


class Counts(NamedTuple):
    """One classifier's answers on the scored images."""

    confusion: list[list[int]]  # true class by predicted
    top5: int
    seen: list[int]  # of each task: the images that came with it, which may be of earlier classes too
    right: list[int]
    within_task: list[int]  # of each task: the images that are right among its own classes
    overconfidence: list[float]  # of each bin of confidence: the sum of confidence less 1 if right
    future: float | None = None  # the accuracy on the next task's images, if their classes are known
    own: Mapping[str, float | None] = {}  # the user's metrics


class Evidence(NamedTuple):
    """What a metric is computed from: the latest counts, and the accuracy matrices up to their task."""

    counts: Counts
    matrix: Matrix
    task_aware_matrix: Matrix
    class_matrix: Matrix  # each class's accuracy after each task, where classes return
    gains: Sequence[float | None]  # over guessing, on each later task just before it was learned
    training_counts: Sequence[int]  # of each class
    anytime: Sequence[float]  # the accuracy in each test of the stream so far

    def share(self, hits: float) -> float | None:
        return percent(hits, sum(self.counts.seen))


@dataclass(frozen=True)
class Metric:
    """How a metric is computed, and where it is shown."""

    title: str
    compute: Callable[[Evidence], float | None]
    best: Callable[[Iterable[float]], float] = max
    heading: str | None = None  # of its column in the table that a run prints, if it has one
    needs_old_tasks: bool = False  # It says nothing of a run with one task.
    needs_all_classes: bool = True  # It is null once some class's test images are gone.
    compared: bool = False  # A report has a column for its last value.
    plotted: bool = False  # The dashboard has a panel for its curve.
    optional: bool = False  # It is null unless it is among the scenario's metrics, which are shown first.


def _old_accuracy(evidence: Evidence) -> float | None:
    return percent(sum(evidence.counts.right[:-1]), sum(evidence.counts.seen[:-1]))


def _new_accuracy(evidence: Evidence) -> float | None:
    return evidence.matrix[-1][-1]


def _harmonic_accuracy(evidence: Evidence) -> float | None:
    on_new = _new_accuracy(evidence)
    return harmonic_mean(_old_accuracy(evidence), on_new) if len(evidence.matrix) > 1 else on_new


def _mean_class_accuracy(evidence: Evidence) -> float | None:
    return mean(percent(row[label], sum(row)) for label, row in enumerate(evidence.counts.confusion))


def _task_aware_accuracy(evidence: Evidence) -> float | None:
    return None if evidence.class_matrix else evidence.share(sum(evidence.counts.within_task))


def _task_aware_forgetting(evidence: Evidence) -> float | None:
    known = all(any(value is not None for value in row) for row in evidence.task_aware_matrix)
    return forgetting(evidence.task_aware_matrix) if known else None


def _novel_accuracy(evidence: Evidence) -> float | None:
    return percent(sum(evidence.counts.right[1:]), sum(evidence.counts.seen[1:]))


def _drop(evidence: Evidence) -> float | None:
    first, now = evidence.matrix[0][0], evidence.share(sum(evidence.counts.right))
    return None if first is None or now is None else first - now


def _accuracy_by_size(sizes: range, evidence: Evidence) -> float | None:
    confusion = evidence.counts.confusion
    labels = [label for label, count in enumerate(evidence.training_counts) if count in sizes]
    return percent(sum(confusion[label][label] for label in labels), sum(sum(confusion[label]) for label in labels))


def _class_forgetting(evidence: Evidence) -> float | None:
    *earlier, latest = evidence.class_matrix
    best = (max((one for one in column if one is not None), default=None) for column in zip_longest(*earlier))
    return mean(top - now for top, now in zip(best, latest, strict=False) if top is not None and now is not None)


_optional = partial(Metric, optional=True, plotted=True)

METRICS = {
    "accuracy": Metric("Accuracy", lambda it: it.share(sum(it.counts.right)), heading="Accuracy", plotted=True),
    "forgetting": Metric(
        "Forgetting", lambda it: forgetting(it.matrix), min, "F_t", needs_old_tasks=True, compared=True, plotted=True
    ),
    "old_accuracy": Metric("Accuracy on old classes", _old_accuracy, heading="Old", needs_old_tasks=True, plotted=True),
    "new_accuracy": Metric(
        "Accuracy on new classes",
        _new_accuracy,
        heading="New",
        needs_old_tasks=True,
        needs_all_classes=False,
        plotted=True,
    ),
    "top5_accuracy": Metric("Top-5 accuracy", lambda it: it.share(it.counts.top5), heading="Top-5"),
    "mean_class_accuracy": Metric("Mean class accuracy", _mean_class_accuracy, heading="Class mean"),
    "harmonic_accuracy": Metric("Harmonic mean of old and new", _harmonic_accuracy),
    "backward_transfer": Metric(
        "Backward transfer", lambda it: backward_transfer(it.matrix), needs_old_tasks=True, compared=True, plotted=True
    ),
    "task_aware_accuracy": Metric("Task-aware accuracy", _task_aware_accuracy, compared=True, plotted=True),
    "task_aware_forgetting": Metric("Task-aware forgetting", _task_aware_forgetting, min, needs_old_tasks=True),
    "calibration_error": Metric(
        "Calibration error",
        lambda it: it.share(sum(map(abs, it.counts.overconfidence))),
        min,
        compared=True,
        plotted=True,
    ),
    "task_mean_accuracy": Metric("Mean over tasks", lambda it: mean(it.matrix[-1])),
    "future_accuracy": _optional("On the next task", lambda it: it.counts.future),
    "forward_transfer": _optional("Forward transfer", lambda it: mean(it.gains)),
    "class_forgetting": _optional("Class forgetting", _class_forgetting, min),
    "anytime_accuracy": _optional("Anytime accuracy", lambda it: mean(it.anytime)),
    "base_accuracy": _optional("Base classes", lambda it: it.matrix[-1][0]),
    "novel_accuracy": _optional("Novel classes", _novel_accuracy),
    "base_novel_accuracy": _optional("Harmonic mean", lambda it: harmonic_mean(it.matrix[-1][0], _novel_accuracy(it))),
    "accuracy_drop": _optional("Drop", _drop, min),
    "many_shot_accuracy": _optional("Many-shot", partial(_accuracy_by_size, MANY)),
    "medium_shot_accuracy": _optional("Medium-shot", partial(_accuracy_by_size, MEDIUM)),
    "few_shot_accuracy": _optional("Few-shot", partial(_accuracy_by_size, FEW)),
}
