"""The content of results.json."""

from collections.abc import Mapping
from itertools import accumulate

from cil_lightning.ops.metrics import forgetting, harmonic_mean, mean, percent
from cil_lightning.settings import Settings
from cil_lightning.store.run_folder import Results, RunFolder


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
        "train_seconds": [],
        "other_seconds": [],
        "headline": settings.headline,
        "classifiers": {},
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


def record_task(results: Results, counts: Mapping[str, tuple[list[list[int]], int]]) -> None:
    """Add a task's row from each classifier's confusion matrix (true class by predicted) and top-5 hits."""
    sizes = results["task_sizes"][: tasks_done(results) + 1]
    tasks = [slice(end - size, end) for size, end in zip(sizes, accumulate(sizes), strict=True)]
    old = slice(tasks[-1].start)
    for name, (confusion, top5) in counts.items():
        right, seen = [row[label] for label, row in enumerate(confusion)], [sum(row) for row in confusion]
        scores = results["classifiers"].setdefault(name, {"accuracy_matrix": []})
        scores["accuracy_matrix"].append([percent(sum(right[task]), sum(seen[task])) for task in tasks])
        on_old, on_new = percent(sum(right[old]), sum(seen[old])), scores["accuracy_matrix"][-1][-1]
        figures = {
            "accuracy": percent(sum(right), sum(seen)),
            "forgetting": forgetting(scores["accuracy_matrix"]),
            "top5_accuracy": percent(top5, sum(seen)),
            "mean_class_accuracy": mean(map(percent, right, seen)),
            "old_accuracy": on_old,
            "new_accuracy": on_new,
            "harmonic_accuracy": harmonic_mean(on_old, on_new) if len(tasks) > 1 else on_new,
        }
        for key, value in figures.items():
            scores.setdefault(key, []).append(value)
        scores.update(
            last_accuracy=figures["accuracy"], average_accuracy=mean(scores["accuracy"]), confusion_matrix=confusion
        )
        results["test_counts"] = [sum(seen[task]) for task in tasks]


def set_status(folder: RunFolder, status: str, error: str | None = None) -> None:
    results = {key: value for key, value in folder.read_results().items() if key != "error"}
    folder.write_results(results | {"status": status} | ({"error": error} if error else {}))
