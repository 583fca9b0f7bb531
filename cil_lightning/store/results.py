"""The content of results.json."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cil_lightning.config.settings import Settings
from cil_lightning.metrics.continual import backward_transfer, forgetting, harmonic_mean, interval, mean, percent
from cil_lightning.store.confusions import store_confusion
from cil_lightning.store.run_folder import Results, RunFolder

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
    "trainable_parameters",
    "stored",
)


class Counts(NamedTuple):
    """Of one classifier, over the scored images."""

    confusion: list[list[int]]  # true class by predicted
    top5: int
    seen: list[int]  # of each task: the images that came with it, which may be of earlier classes too
    right: list[int]
    within_task: list[int]  # of each task: the images that are right among its own classes
    overconfidence: list[float]  # of each bin of confidence: the sum of confidence less 1 if right


class Coverage(NamedTuple):
    """How far the scored images stand for all that the tasks so far have had."""

    missing_images: int
    lost_classes: Sequence[int]  # which had test images, and now have none
    partial_tasks: Sequence[int]  # which have lost all of some class's
    independence: float  # the worth of an image, where some are near copies


def new_results(settings: Settings, class_order: list[int], class_names: list[str], task_sizes: list[int]) -> Results:
    return {
        "status": "running",
        "method": settings.method.name,
        "dataset": settings.dataset.name,
        "seed": settings.seed,
        "scored_on": "validation" if settings.split.validation else "test",
        "pretrained": settings.backbone.pretrained,
        "class_order": class_order,
        "class_names": class_names,
        "task_sizes": task_sizes,
        "test_counts": [],
        "missing": None,
        "train_seconds": [],
        "other_seconds": [],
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


def record_task(results: Results, counts: Mapping[str, Counts], coverage: Coverage) -> None:
    """Add a task's row. A run from before a figure was counted gets nulls for the tasks that it had finished."""
    tasks = tasks_done(results) + 1
    lost = [results["class_names"][label] for label in coverage.lost_classes]
    results["missing"] = {"images": coverage.missing_images, "classes": lost} if coverage.missing_images else None

    def row(hits: list[int], seen: list[int]) -> list[float | None]:
        return [None if task in coverage.partial_tasks else percent(hits[task], seen[task]) for task in range(tasks)]

    for name, (confusion, top5, seen, right, within_task, overconfidence) in counts.items():
        scores = results["classifiers"].setdefault(name, {"accuracy_matrix": []})
        (matrix := scores["accuracy_matrix"]).append(row(right, seen))
        on_old, on_new = percent(sum(right[:-1]), sum(seen[:-1])), matrix[-1][-1]
        aware = scores.setdefault("task_aware_matrix", [[None] * count for count in range(1, tasks)])
        aware.append(row(within_task, seen))
        scores.setdefault("backward_transfer", [backward_transfer(matrix[:count]) for count in range(1, tasks)])
        figures = {
            "accuracy": percent(sum(right), sum(seen)),
            "forgetting": forgetting(matrix),
            "backward_transfer": backward_transfer(matrix),
            "top5_accuracy": percent(top5, sum(seen)),
            "mean_class_accuracy": mean(percent(row[label], sum(row)) for label, row in enumerate(confusion)),
            "old_accuracy": on_old,
            "harmonic_accuracy": harmonic_mean(on_old, on_new) if tasks > 1 else on_new,
            "task_aware_accuracy": percent(sum(within_task), sum(seen)),
            "task_aware_forgetting": forgetting(aware) if all(map(_is_known, aware)) else None,
            "calibration_error": percent(sum(map(abs, overconfidence)), sum(seen)),
        }
        figures = (dict.fromkeys(figures) if lost else figures) | {"new_accuracy": on_new}
        for key, value in figures.items():
            scores.setdefault(key, [None] * (tasks - 1)).append(value)
        # A mean of the tasks that have a figure is no average accuracy.
        blanked = any(value is None and any(seen[: task + 1]) for task, value in enumerate(scores["accuracy"]))
        last = figures["accuracy"]
        scores.update(last_accuracy=last, average_accuracy=None if blanked or lost else mean(scores["accuracy"]))
        scores["last_accuracy_interval"] = interval(last, sum(seen) * coverage.independence)
        store_confusion(scores, confusion)
        results["test_counts"] = seen


def without_figures(results: Results) -> Results:
    """For a run whose classes are no longer those that were scored."""

    def blank(value: object) -> object:
        return [blank(item) for item in value] if isinstance(value, list) else None

    classifiers = {
        name: {key: blank(value) for key, value in scores.items()} for name, scores in results["classifiers"].items()
    }
    for scores in classifiers.values():
        scores["last_accuracy_interval"] = None
        store_confusion(scores, [[0] * len(results["class_names"])] * len(results["class_names"]))
    return results | {"classifiers": classifiers, "test_counts": [0] * tasks_done(results)}


def without_last_task(results: Results) -> Results:
    """So that it can be recorded anew."""
    classifiers = {
        name: {key: value[:-1] if isinstance(value, list) else value for key, value in scores.items()}
        for name, scores in results["classifiers"].items()
    }
    return results | {"classifiers": classifiers, "test_counts": results["test_counts"][:-1]}


def _is_known(row: list[float | None]) -> bool:
    return any(value is not None for value in row)


def set_status(folder: RunFolder, status: str, error: str | None = None) -> None:
    results = {key: value for key, value in folder.read_results().items() if key != "error"}
    folder.write_results(results | {"status": status} | ({"error": error} if error else {}))
