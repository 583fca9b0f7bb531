"""Sorts runs into one table for each protocol, with one row for each distinct setting."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from cil_lightning.reporting.experiment import fill_unrecorded
from cil_lightning.reporting.runs import Run, collect

# Named whenever they differ within a table. Other keys are left out where they only follow from the method.
ALWAYS_NAMED = ("backbone.kind", "backbone.name", "dataset.image_size", "classes")
WARNING_MARK = "†"
ENTRY = re.compile(r"(method\.plugins|classifiers)\.[^.]+")


@dataclass(frozen=True)
class Spread:
    mean: float
    std: float | None  # of a sample, so None for one run

    @classmethod
    def of(cls, values: Iterable[float | None]) -> "Spread | None":
        known = [value for value in values if value is not None]
        return cls(fmean(known), stdev(known) if len(known) > 1 else None) if known else None


@dataclass
class Row:
    label: str
    runs: list[Run]

    @property
    def warned_runs(self) -> int:
        return sum(bool(run.measured.warnings) for run in self.runs)

    @property
    def warning_kinds(self) -> list[str]:
        return sorted({warning.kind for run in self.runs for warning in run.measured.warnings})

    @property
    def marked_label(self) -> str:
        return f"{self.label} {WARNING_MARK}" if self.warned_runs else self.label

    def spread(self, figure: str) -> Spread | None:
        return Spread.of(run.figures[figure] for run in self.runs)

    def curve(self, figure: str, classifier: str | None = None) -> list[Spread | None]:
        scores = [run.measured.classifiers[classifier] if classifier else run.scores for run in self.runs]
        return [Spread.of(values) for values in zip(*(getattr(one, figure) for one in scores), strict=True)]

    @property
    def published(self) -> tuple[float, bool] | None:
        """A preset's figure, and whether these runs departed from the preset."""
        for run in self.runs:
            if isinstance(figures := run.origin.get("published"), dict) and isinstance(
                figures.get("last"), float | int
            ):
                return figures["last"], bool(run.origin.get("departures"))
        return None


@dataclass
class Table:
    title: str
    task_sizes: list[int]
    rows: list[Row]  # best first

    @property
    def notes(self) -> list[str]:
        """What each marked row was warned of."""
        return [
            f"{WARNING_MARK} {row.label}: warnings in {row.warned_runs} of {len(row.runs)} runs "
            f"({', '.join(row.warning_kinds).replace('_', ' ')})."
            for row in self.rows
            if row.warned_runs
        ]


@dataclass
class Comparison:
    tables: list[Table]  # largest first
    left_out: list[tuple[Path, str]]


def compare(locations: Iterable[Path]) -> Comparison:
    runs, left_out = collect(locations)
    protocols: dict[tuple[str, str], list[Run]] = defaultdict(list)
    for run in runs:
        protocols[_title(run), run.fingerprint].append(run)
    titles = Counter(title for title, _ in protocols)
    tables = [
        Table(f"{title} (data {data[:8]})" if titles[title] > 1 else title, group[0].measured.task_sizes, _rows(group))
        for (title, data), group in sorted(protocols.items(), key=lambda item: (-len(item[1]), item[0]))
    ]
    return Comparison(tables, left_out)


def _title(run: Run) -> str:
    measured = run.measured
    first, *later = measured.task_sizes
    runs_of_tasks = [(len(list(same)), size) for size, same in groupby(later)]
    split = " + ".join([str(first), *(f"{count}×{size}" if count > 1 else str(size) for count, size in runs_of_tasks)])
    parts = [measured.dataset, f"{split} classes"]
    if shots := run.settings.get("split.shots"):
        parts.append(f"{shots} images of each later class")
    if measured.scored_on != "test":
        parts.append(f"scored on {measured.scored_on} images ({run.settings.get('split.validation', '?')} held out)")
    if unscored := [str(task + 1) for task, count in enumerate(measured.test_counts) if not count]:
        parts.append(f"task {', '.join(unscored)} not scored")
    return ", ".join(parts)


def _rows(runs: list[Run]) -> list[Row]:
    fill_unrecorded([run.settings for run in runs])
    groups: dict[str, list[Run]] = defaultdict(list)
    for run in sorted(runs, key=lambda run: (run.measured.seed, run.measured.class_order)):
        what = [run.measured.method, run.measured.headline, run.measured.pretrained, run.scored_classes, run.settings]
        groups[json.dumps(what, sort_keys=True, default=str)].append(run)
    examples = [group[0] for group in groups.values()]
    chosen = {key for run in runs for key in run.origin.get("overridden") or [] if "." in key}
    # An exemplar-free method has no memory settings, and that is no difference worth naming.
    shared_keys = {key for key in _varying(examples, ignoring_unset=True) if key in ALWAYS_NAMED or key in chosen}
    by_method: dict[str, list[Run]] = defaultdict(list)
    for run in examples:
        by_method[run.measured.method].append(run)
    labels = {
        id(run): label
        for siblings in by_method.values()
        for run, label in zip(siblings, _labels(siblings, shared_keys), strict=True)
    }
    rows = [Row(labels[id(group[0])], group) for group in groups.values()]
    return sorted(rows, key=lambda row: (-(row.spread("last_accuracy") or Spread(-1, None)).mean, row.label))


def _varying(runs: list[Run], ignoring_unset: bool = False) -> set[str]:
    """Keys that hold different values among the runs that have them."""
    values: dict[str, set[str]] = defaultdict(set)
    for run in runs:
        for key, value in run.settings.items():
            if not (ignoring_unset and value is None and key.startswith("memory.")):
                values[key].add(repr(value))
    return {key for key, seen in values.items() if len(seen) > 1}


def _labels(siblings: list[Run], shared_keys: set[str]) -> list[str]:
    """For the rows of one method: its name, then whatever tells the rows apart."""
    entries = [{found[0] for key in run.settings if (found := ENTRY.match(key))} for run in siblings]
    all_entries, keys = set.union(*entries), _varying(siblings) | shared_keys
    for key in {key for run in siblings for key in run.settings if not key.startswith("parent.")} - all_entries:
        # A setting that a row leaves out differs too, unless its whole plugin is what the row lacks.
        entry = ENTRY.match(key)
        peers = [run for run, own in zip(siblings, entries, strict=True) if not entry or entry[0] in own]
        keys |= {key} if any(key not in run.settings for run in peers) and key != "method.plugins" else set()
    if all(run.settings.get("train.epochs") == run.settings.get("train.first_epochs") for run in siblings):
        keys.discard("train.first_epochs")
    if all(
        run.settings.get("parent.train.epochs") == run.settings.get("parent.train.first_epochs") for run in siblings
    ):
        keys.discard("parent.train.first_epochs")
    # An extension takes most settings from its parent, and to name them once is enough.
    keys -= {
        f"parent.{key}"
        for key in keys
        if all(run.settings.get(key) == run.settings.get(f"parent.{key}") for run in siblings)
    }
    labels = []
    for run, own in zip(siblings, entries, strict=True):
        words = [run.measured.method, *(f"without {entry.rpartition('.')[2]}" for entry in sorted(all_entries - own))]
        for key in sorted(keys & run.settings.keys()):
            if run.settings[key] is not None:
                words.append(f"{key.removeprefix('method.plugins.')}={_text(run.settings[key])}")
        if run.scored_classes < (classes := len(run.measured.class_names)):
            words.append(f"(scored on {run.scored_classes} of {classes} classes)")
        labels.append(" ".join(words) + " (pretrained)" * run.measured.pretrained)
    repeated = {label for label, count in Counter(labels).items() if count > 1}
    return [f"{label} #{index + 1}" if label in repeated else label for index, label in enumerate(labels)]


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), default=str)
