"""The content of results.json."""

import math
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from cil_lightning.config.settings import Settings
from cil_lightning.metrics.continual import interval, mean, percent
from cil_lightning.metrics.table import METRICS, Counts, Evidence
from cil_lightning.store.confusions import store_confusion
from cil_lightning.store.run_folder import Results, RunFolder

MATRICES = ("accuracy_matrix", "task_aware_matrix")
COSTS = ("trainable_parameters", "training_flops", "inference_flops", "peak_bytes")  # of each task
# The fields that a checkpoint holds too.
MEASURED = (
    "test_counts",
    "missing",
    "train_seconds",
    "other_seconds",
    "classifiers",
    "confidence",
    "warnings",
    "parameters",
    "stored",
    "anytime",
    "logged",
    *COSTS,
)


class Coverage(NamedTuple):
    """How far the scored images stand for all that the tasks so far have had."""

    missing_images: int
    lost_classes: Sequence[int]  # which had test images, and now have none
    partial_tasks: Sequence[int]  # which have lost all of some class's
    independence: float  # the worth of an image, where some are near copies


def new_results(settings: Settings, tasks: Mapping[str, Any], reads_old_data: bool) -> Results:
    """`tasks` are the fields that describe the scenario."""
    return {
        "status": "running",
        "method": settings.method.name,
        "dataset": settings.dataset.name,
        "seed": settings.seed,
        "scored_on": "validation" if settings.split.validation else "test",
        "pretrained": settings.backbone.pretrained,
        "reads_old_data": reads_old_data,
        "edited": False,
        **tasks,
        "test_counts": [],
        "missing": None,
        "train_seconds": [],
        "other_seconds": [],
        **{key: [] for key in COSTS},
        "anytime": [],
        "logged": {},
        "headline": settings.headline,
        "classifiers": {},
        "confidence": None,
        "warnings": [],
    }


def add_data_warnings(results: Results, messages: Mapping[str, str]) -> None:
    """`messages` are by kind. A resumed run has them already, though its paths may have moved."""
    known = {(warning["kind"], warning["message"].partition(":")[0]) for warning in results["warnings"]}
    results["warnings"] = results["warnings"] + [
        {"kind": kind, "task": None, "message": message}
        for kind, message in messages.items()
        if (kind, message.partition(":")[0]) not in known
    ]


def tasks_done(results: Results) -> int:
    return len(results["test_counts"])


def record_task(
    results: Results, counts: Mapping[str, Counts], coverage: Coverage, training_counts: Sequence[int]
) -> None:
    """Add the latest task's row to each classifier's matrices, and its value to each of their metrics."""
    lost = [results["class_names"][label] for label in coverage.lost_classes]
    results["missing"] = {"images": coverage.missing_images, "classes": lost} if coverage.missing_images else None
    returning = "class_forgetting" in results["scenario_metrics"]  # A class is then of no one task.
    for name, own in counts.items():
        scores = results["classifiers"].setdefault(name, {key: [] for key in (*MATRICES, "class_matrix", *METRICS)})
        for key, hits in zip(MATRICES, (own.right, own.within_task), strict=True):
            row = map(percent, hits, own.seen)
            scores[key].append([None if task in coverage.partial_tasks else value for task, value in enumerate(row)])
        if returning:
            scores["class_matrix"].append([percent(row[label], sum(row)) for label, row in enumerate(own.confusion)])
            scores["task_aware_matrix"][-1] = [None] * len(own.seen)
        ahead = zip(scores["future_accuracy"], accumulate(results["task_sizes"]), strict=False)
        gains = [accuracy - 100 / classes for accuracy, classes in ahead if accuracy is not None]
        anytime = [test["accuracy"] for test in results["anytime"] if name == results["headline"]]
        matrices = (scores[key] for key in (*MATRICES, "class_matrix"))
        evidence = Evidence(own, *matrices, gains, training_counts, anytime)  # type: ignore[call-arg]
        for key, metric in METRICS.items():
            absent = (lost and metric.needs_all_classes) or (metric.optional and key not in results["scenario_metrics"])
            scores[key].append(None if absent else metric.compute(evidence))
        record_values(scores.setdefault("metrics", {}), own.own, len(own.seen))
        # A mean over only the tasks that have an accuracy is no average accuracy.
        blanked = any(value is None and any(own.seen[: task + 1]) for task, value in enumerate(scores["accuracy"]))
        last = scores["accuracy"][-1]
        scores.update(last_accuracy=last, average_accuracy=None if blanked or lost else mean(scores["accuracy"]))
        scores["last_accuracy_interval"] = interval(last, sum(own.seen) * coverage.independence)
        store_confusion(scores, own.confusion)
        results["test_counts"] = own.seen


def record_values(curves: dict[str, list[float | None]], values: Mapping[str, float | None], task: int) -> None:
    """Give each named curve its value for that task, counted from 1. It has null where it got no finite one."""
    for name in dict.fromkeys([*curves, *values]):
        value, earlier = values.get(name), curves.get(name, [None] * task)[: task - 1]
        curves[name] = [*earlier, value if value is not None and math.isfinite(value) else None]


def without_metrics(results: Results) -> Results:
    """The results with every metric null, for a run whose classes are no longer those that were scored."""

    def blank(value: object) -> object:
        if isinstance(value, dict):
            return {key: blank(item) for key, item in value.items()}
        return [blank(item) for item in value] if isinstance(value, list) else None

    classifiers = {
        name: {key: blank(value) for key, value in scores.items()} for name, scores in results["classifiers"].items()
    }
    for scores in classifiers.values():
        scores["last_accuracy_interval"] = None
        store_confusion(scores, [[0] * len(results["class_names"])] * len(results["class_names"]))
    return results | {"classifiers": classifiers, "test_counts": [0] * tasks_done(results)}


def without_last_task(results: Results) -> Results:
    """The results before the last task was recorded, so that it can be scored anew."""
    classifiers = {
        name: {key: value[:-1] if isinstance(value, list) else value for key, value in scores.items()}
        for name, scores in results["classifiers"].items()
    }
    return results | {"classifiers": classifiers, "test_counts": results["test_counts"][:-1]}


def set_status(folder: RunFolder, status: str, error: str | None = None) -> None:
    results = {key: value for key, value in folder.read_results().items() if key != "error"}
    folder.write_results(results | {"status": status} | ({"error": error} if error else {}))
