"""What a single run prints."""

from collections import defaultdict
from itertools import accumulate
from typing import Any

from pydantic import ByteSize
from tabulate import tabulate

from cil_lightning.common.errors import shortlist
from cil_lightning.common.text import counted, visible
from cil_lightning.config.settings import Published, Settings
from cil_lightning.metrics.published import FIGURES
from cil_lightning.metrics.table import METRICS
from cil_lightning.store.confusions import confusion_in
from cil_lightning.store.results import tasks_done
from cil_lightning.store.run_folder import Results

WIDEST_MATRIX = 11


def two_decimals(value: float | None, absent: str = "–") -> str:
    return absent if value is None else f"{value:.2f}"


def size_text(count: float) -> str:
    return ByteSize(count).human_readable(decimal=True, separator=" ")


def flops_text(count: float) -> str:
    power = min(len(str(int(count))) - 1, 18) // 3
    return f"{count / 1000**power:.3g} {' kMGTPE'[power]}".strip()


def task_line(results: Results) -> str:
    scores = results["classifiers"][results["headline"]]
    seconds = results["train_seconds"][-1] + results["other_seconds"][-1]
    forgetting = f"forgetting {two_decimals(scores['forgetting'][-1])}, " * (len(results["task_sizes"]) > 1)
    return (
        f"Task {tasks_done(results)}/{len(results['task_sizes'])}: accuracy {two_decimals(scores['last_accuracy'])}, "
        f"{forgetting}{sum(results['test_counts']):,} images, {seconds:.1f} s"
    )


def accuracy_text(accuracy: float | None, images: int, interval: list[float] | None) -> str:
    bounds = " (95% interval: {:.1f} to {:.1f})".format(*interval) if interval else ""
    return f"Accuracy {two_decimals(accuracy)}% on {counted(images, 'image')}{bounds}"


def fresh_warning_lines(results: Results) -> list[str]:
    """The latest task's warnings, but for those that the task before it already had."""
    task, found = tasks_done(results), results["warnings"]
    known = {warning["kind"] for warning in found if warning["task"] == task - 1}
    return [
        f"Warning, task {task}: {warning['message']}"
        for warning in found
        if warning["task"] == task and warning["kind"] not in known
    ]


def run_summary(results: Results, settings: Settings) -> str:
    scores, several = results["classifiers"][results["headline"]], tasks_done(results) > 1
    columns = ["Classifier", "Last", "Average", "Forgetting"] if several else ["Classifier", "Accuracy"]
    by_classifier = [
        [name, *map(two_decimals, (one["last_accuracy"], one["average_accuracy"], one["forgetting"][-1]))][
            : len(columns)
        ]
        for name, one in results["classifiers"].items()
    ]
    title = f"{results['method']} on {results['dataset']}{', pretrained' if results['pretrained'] else ''}"
    lines = [
        f"\n{title}: {results['headline']}, % of {results['scored_on']} images",
        *filter(None, [results["scenario"]]),
        _by_task(results),
        "",
        tabulate(by_classifier, columns, disable_numparse=True, stralign="right"),
        "",
        *([] if settings.dataset.benchmark else headline_lines(results)),
        _cost(results),
    ]
    if confidence := results["confidence"]:
        source = "by cross-validation on" if confidence["calibration"] == "cross_validation" else "on held-out"
        lines.append(f"The confidence is calibrated {source} training images ({confidence['images']:,}).")
    elif settings.is_class_incremental and not (settings.dataset.benchmark or settings.split.validation):
        lines.append(
            "The confidence is not calibrated. confidence.calibration=held_out does that, for a tenth of the images."
        )
    lines += _missing_lines(results)
    if (published := settings.origin.published) is not None:
        lines.append(_beside_published(scores, published, settings.origin.departures))
    return "\n".join(lines + warning_lines(results["warnings"]))


def headline_lines(results: Results) -> list[str]:
    scores = results["classifiers"][results["headline"]]
    if scores["last_accuracy"] is None:
        return []
    text = accuracy_text(scores["last_accuracy"], sum(results["test_counts"]), scores["last_accuracy_interval"])
    scored, classes = int(confusion_in(scores).any(1).sum()), len(results["class_names"])
    return [text + f", of {scored} of the {classes} classes" * (scored < classes) + "."]


def _by_task(results: Results) -> str:
    scores, tasks = results["classifiers"][results["headline"]], tasks_done(results)
    shown = tasks if 1 < tasks <= WIDEST_MATRIX else 0
    curves = {
        metric.heading: key
        for key, metric in METRICS.items()
        if metric.heading and (tasks > 1 or not metric.needs_old_tasks)
    }
    if featured := {METRICS[key].title: key for key in results["scenario_metrics"]}:
        curves = {heading: key for heading, key in curves.items() if key in ("accuracy", "forgetting")} | featured
    own = scores["metrics"]
    absent = "–" if results["scenario"] else "not scored"
    rows = [
        [task + 1, classes, *(two_decimals(scores[key][task]) for key in curves.values())]
        + ["–" if curve[task] is None else f"{curve[task]:.4g}" for curve in own.values()]
        + [two_decimals(value, absent) for value in scores["accuracy_matrix"][task][:shown]]
        for task, classes in enumerate(accumulate(results["task_sizes"][:tasks]))
    ]
    headers = ["Task", "Classes", *curves, *map(visible, own), *(f"On {task + 1}" for task in range(shown))]
    return tabulate(rows, headers, disable_numparse=True, stralign="right")


def _missing_lines(results: Results) -> list[str]:
    if not (missing := results["missing"]):
        return []
    if missing["classes"]:
        return [
            f"There is no figure for all classes, as the test images of {shortlist(missing['classes'])} are gone. "
            "Score the run on others with python -m cil_lightning.evaluate."
        ]
    return [f"Of earlier tasks' test images, {missing['images']:,} are gone and not scored."]


def _beside_published(scores: dict[str, Any], published: Published, departures: list[str]) -> str:
    pairs = [
        f"{figure.title} {two_decimals(figure.ours(scores))}; published {two_decimals(theirs)}"
        for key, figure in FIGURES.items()
        if (theirs := getattr(published, key)) is not None
    ]
    changed = [f"This run changed {', '.join(departures)}."] * bool(departures)
    figures = f"{'. '.join(pairs)} ({published.source})."
    return " ".join([figures, *changed, *published.differences])


def warning_lines(warnings: list[dict[str, Any]]) -> list[str]:
    """One line for each kind of warning, with its first message."""
    by_kind = defaultdict(list)
    for warning in warnings:
        by_kind[warning["kind"]].append(warning)
    lines = []
    for found in by_kind.values():
        first, *later = (warning["task"] for warning in found)
        again = f" (and {shortlist(later)})" if later else ""
        lines.append(f"Warning{f', task {first}{again}' if first else ''}: {found[0]['message']}")
    return lines


def _cost(results: Results) -> str:
    stored = results["stored"]
    parts = [
        f"{key.removesuffix('_bytes')} {size_text(size)}" for key, size in stored.items() if "_bytes" in key and size
    ]
    besides = ", ".join(parts) or "nothing"
    text = f"Network: {results['parameters']:,} parameters. Stored besides: {besides}."
    if None in (training := results["training_flops"]):
        return text
    to_train, to_predict = flops_text(sum(training)), flops_text(results["inference_flops"][-1])
    return f"{text}\nFLOPs: {to_train} to train, and {to_predict} to predict an image."
