"""Every metric that a classifier gets after each task. results.json, the loggers and the reports all follow this."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cil_lightning.metrics.continual import backward_transfer, forgetting, harmonic_mean, mean, percent

Matrix = Sequence[Sequence[float | None]]


class Counts(NamedTuple):
    """One classifier's answers on the scored images."""

    confusion: list[list[int]]  # true class by predicted
    top5: int
    seen: list[int]  # of each task: the images that came with it, which may be of earlier classes too
    right: list[int]
    within_task: list[int]  # of each task: the images that are right among its own classes
    overconfidence: list[float]  # of each bin of confidence: the sum of confidence less 1 if right


class Evidence(NamedTuple):
    """What a metric is computed from: the latest counts, and the accuracy matrices up to their task."""

    counts: Counts
    matrix: Matrix
    task_aware_matrix: Matrix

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


def _old_accuracy(evidence: Evidence) -> float | None:
    return percent(sum(evidence.counts.right[:-1]), sum(evidence.counts.seen[:-1]))


def _new_accuracy(evidence: Evidence) -> float | None:
    return evidence.matrix[-1][-1]


def _harmonic_accuracy(evidence: Evidence) -> float | None:
    on_new = _new_accuracy(evidence)
    return harmonic_mean(_old_accuracy(evidence), on_new) if len(evidence.matrix) > 1 else on_new


def _mean_class_accuracy(evidence: Evidence) -> float | None:
    return mean(percent(row[label], sum(row)) for label, row in enumerate(evidence.counts.confusion))


def _task_aware_forgetting(evidence: Evidence) -> float | None:
    known = all(any(value is not None for value in row) for row in evidence.task_aware_matrix)
    return forgetting(evidence.task_aware_matrix) if known else None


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
    "task_aware_accuracy": Metric(
        "Task-aware accuracy", lambda it: it.share(sum(it.counts.within_task)), compared=True, plotted=True
    ),
    "task_aware_forgetting": Metric("Task-aware forgetting", _task_aware_forgetting, min, needs_old_tasks=True),
    "calibration_error": Metric(
        "Calibration error",
        lambda it: it.share(sum(map(abs, it.counts.overconfidence))),
        min,
        compared=True,
        plotted=True,
    ),
}
