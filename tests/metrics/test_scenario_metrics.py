"""The scenarios' own metrics, from counts that are worked by hand."""

import pytest

from cil_lightning.metrics.table import METRICS, Counts
from cil_lightning.store.results import Coverage, record_task


def scores_after(sizes, tasks, training_counts=()):
    """Each task is its confusion matrix, the images and the right answers of each column, and the future accuracy."""
    results = {"class_names": "abcd", "task_sizes": sizes, "classifiers": {}, "headline": "head", "anytime": []}
    results["scenario_metrics"] = [key for key, metric in METRICS.items() if metric.optional]
    for confusion, seen, right, future in tasks:
        counts = Counts(confusion, 0, seen, right, right, [], future)
        record_task(results, {"head": counts}, Coverage(0, [], [], 1), training_counts[: len(confusion)])
    return results["classifiers"]["head"]


def test_few_shot_and_long_tailed_figures():
    first = ([[9, 1], [1, 9]], [20], [18], None)
    second = ([[8, 1, 1], [1, 8, 1], [3, 3, 4]], [20, 10], [16, 4], None)
    third = ([[8, 1, 1, 0], [2, 6, 1, 1], [4, 4, 2, 0], [5, 5, 5, 15]], [20, 10, 30], [14, 2, 15], None)
    scores = scores_after([2, 1, 1], [first, second, third], [101, 100, 20, 19])
    assert (scores["base_accuracy"], scores["novel_accuracy"]) == ([90, 80, 70], [None, 40, 42.5])
    assert scores["base_novel_accuracy"][-1] == pytest.approx(2 * 70 * 42.5 / 112.5)
    assert scores["accuracy_drop"][-1] == pytest.approx(90 - 3100 / 60)
    assert scores["task_mean_accuracy"][-1] == pytest.approx((70 + 20 + 50) / 3)
    assert [scores[f"{size}_shot_accuracy"][-1] for size in ("many", "medium", "few")] == [80, 40, 50]


def test_forward_transfer_and_forgetting_by_class():
    tasks = [
        ([[10, 0], [4, 6]], [20], [16], 60),
        ([[12, 8], [2, 18]], [20, 20], [12, 18], 80),
        ([[21, 9], [6, 24]], [20, 20, 20], [12, 14, 19], None),
    ]
    scores = scores_after([2, 0, 0], tasks)
    assert (scores["future_accuracy"], scores["forward_transfer"]) == ([60, 80, None], [None, 10, 20])
    assert scores["class_forgetting"] == [None, (40 - 30) / 2, (30 + 10) / 2]
    assert scores["task_aware_accuracy"] == [None] * 3
