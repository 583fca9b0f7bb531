"""Sorts runs into one table for each protocol, with one row for each distinct setting."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from cil_lightning.common.text import counted, sizes_text
from cil_lightning.metrics.continual import mean
from cil_lightning.metrics.published import FIGURES
from cil_lightning.reporting.columns import column_of
from cil_lightning.reporting.labels import ALWAYS_NAMED, labels_of, unnamed_changes
from cil_lightning.store.catalog import StoredRun, collect, failed_runs
from cil_lightning.store.identity import fill_unrecorded

WARNING_MARK = "†"
OTHER_ORDERS = "The rows were not all run on the same class orders."


@dataclass(frozen=True)
class MeanStd:
    """The mean and standard deviation of a value over runs."""

    mean: float
    std: float | None  # of a sample, so None for one run

    @classmethod
    def of(cls, values: Iterable[float | None]) -> "MeanStd | None":
        known = [value for value in values if value is not None]
        return cls(fmean(known), stdev(known) if len(known) > 1 else None) if known else None


@dataclass
class Row:
    """The runs that differ only in their seed or class order."""

    label: str
    runs: list[StoredRun]
    failed_seeds: list[int] = field(default_factory=list)
    _mean_stds: dict[str, MeanStd | None] = field(default_factory=dict, repr=False, compare=False)

    @property
    def warned_runs(self) -> int:
        return sum(bool(run.measured.warnings) for run in self.runs)

    @property
    def warning_kinds(self) -> list[str]:
        return sorted({warning.kind for run in self.runs for warning in run.measured.warnings})

    @property
    def remarks(self) -> list[str]:
        """What its label and figures do not say."""
        changes, failed = unnamed_changes(self.runs[0], self.label), self.failed_seeds
        seeds = f"seed{'s' * (len(failed) > 1)} {', '.join(map(str, failed))}"
        changed = [f"{self.label} was run with {', '.join(changes)}."] * bool(changes)
        failures = [f"{self.label} failed from {seeds}, which its figures leave out."] * bool(failed)
        differences = self.publication.get("differences")
        unlike = " ".join(map(str, differences)) if isinstance(differences, list) else ""
        return changed + failures + [f"{self.label}, beside its published figure: {unlike}"] * bool(unlike)

    @property
    def marked_label(self) -> str:
        return f"{self.label} {WARNING_MARK}" if self.warned_runs else self.label

    @property
    def trains_jointly(self) -> bool:
        return self.runs[0].trains_jointly

    def mean_std(self, key: str) -> MeanStd | None:
        if key not in self._mean_stds:
            self._mean_stds[key] = MeanStd.of(map(column_of(key).value, self.runs))
        return self._mean_stds[key]

    def curve(self, key: str, classifier: str | None = None) -> list[MeanStd | None]:
        scores = [run.measured.classifiers[classifier] if classifier else run.scores for run in self.runs]
        return [MeanStd.of(values) for values in zip(*(one.curves[key] for one in scores), strict=True)]

    def published(self, column: str) -> float | None:
        """The preset's figure for that column."""
        value = next((self.publication.get(key) for key, one in FIGURES.items() if one.column == column), None)
        return value if isinstance(value, float | int) else None

    @property
    def publication(self) -> dict[str, Any]:
        return next((one for run in self.runs if isinstance(one := run.origin.get("published"), dict)), {})

    @property
    def departed(self) -> bool:
        return any(run.origin.get("departures") for run in self.runs)


@dataclass
class Table:
    """The rows that share a protocol."""

    title: str
    task_sizes: list[int]
    rows: list[Row]  # best first

    @property
    def runs(self) -> list[StoredRun]:
        return [run for row in self.rows for run in row.runs]

    @property
    def scenario_metrics(self) -> list[str]:
        return list(dict.fromkeys(key for run in self.runs for key in run.measured.scenario_metrics))

    @property
    def rivals(self) -> list[Row]:
        """The rows that may be the best. Joint training is a reference."""
        return [row for row in self.rows if not row.trains_jointly] or self.rows

    @property
    def notes(self) -> list[str]:
        """What each marked row was warned of, each row's remarks, and whether all had the same tasks."""
        orders = {frozenset(run.order for run in row.runs) for row in self.rows}
        warned = [
            f"{WARNING_MARK} {row.label}: warnings in {row.warned_runs} of {len(row.runs)} runs "
            f"({', '.join(row.warning_kinds).replace('_', ' ')})."
            for row in self.rows
            if row.warned_runs
        ]
        return warned + [remark for row in self.rows for remark in row.remarks] + [OTHER_ORDERS] * (len(orders) > 1)

    def named(self, name: str) -> "Table":
        """A new title still says so if the figures are not those of the whole test set."""
        return replace(self, title=", ".join([name, *_caveats(self.rows[0].runs[0])]))


@dataclass
class Comparison:
    """A report's tables, and the runs that it leaves out with the reason."""

    tables: list[Table]  # largest first
    left_out: list[tuple[Path, str]]

    @property
    def runs(self) -> list[StoredRun]:
        return [run for table in self.tables for run in table.runs]


def compare(locations: Iterable[Path]) -> Comparison:
    runs, left_out = collect(locations)
    protocols: dict[tuple[str, str], list[StoredRun]] = defaultdict(list)
    for run in runs:
        protocols[_title(run), run.fingerprint].append(run)
    titles = Counter(title for title, _ in protocols)
    tables = [
        Table(f"{title} (data {data[:8]})" if titles[title] > 1 else title, group[0].measured.task_sizes, _rows(group))
        for (title, data), group in sorted(protocols.items(), key=lambda item: (-len(item[1]), item[0]))
    ]
    failed = list(failed_runs(path for path, _ in left_out))
    for table in tables:
        for row in table.rows:
            row.failed_seeds = _failed_seeds(row, failed)
            for run in row.runs:
                run.intransigence = _intransigence(run, table)
    return Comparison(tables, left_out)


def _failed_seeds(row: Row, failed: list[StoredRun]) -> list[int]:
    """A mean over the survivors flatters a method that diverges."""
    finished = [(run.measured.seed, run.measured.class_names) for run in row.runs]
    own = [run.measured for run in failed if run.repeats == row.runs[0].repeats]
    return sorted({one.seed for one in own if (one.seed, one.class_names) not in finished})


def _intransigence(run: StoredRun, table: Table) -> float | None:
    """The new classes' gap to joint training with the same network and class order, and if possible seed."""

    def network(one: StoredRun) -> list[Any]:
        return [one.measured.pretrained, *(one.settings.get(key) for key in ALWAYS_NAMED), one.order]

    for row in (row for row in table.rows if row.trains_jointly):
        if alike := [one for one in row.runs if network(one) == network(run)]:
            paired = [one for one in alike if one.measured.seed == run.measured.seed] or alike
            bound, own = mean(one.scores.accuracy_matrix[-1][-1] for one in paired), run.scores.accuracy_matrix[-1][-1]
            return None if bound is None or own is None else bound - own
    return None


def _title(run: StoredRun) -> str:
    measured = run.measured
    parts = [measured.dataset, measured.scenario or f"{sizes_text(measured.task_sizes)} classes"]
    if shots := run.settings.get("split.shots"):
        later = "later " * (run.settings.get("split.first_shots") != shots)
        parts.append(f"{counted(shots, 'image')} of each {later}class")
    if (first_shots := run.settings.get("split.first_shots")) and first_shots != shots:
        parts.append(f"{counted(first_shots, 'image')} of each first class")
    return ", ".join(parts + _caveats(run))


def _caveats(run: StoredRun) -> list[str]:
    measured, parts = run.measured, []
    if held_out := run.settings.get("confidence.held_out"):
        parts.append(f"{held_out} of the training images held out for calibration")
    if measured.scored_on != "test":
        parts.append(f"scored on {measured.scored_on} images ({run.settings.get('split.validation', '?')} held out)")
    # A task that brings no class need not bring test images.
    needing = [size or not measured.scenario for size in measured.task_sizes]
    if unscored := [str(task + 1) for task, count in enumerate(measured.test_counts) if needing[task] and not count]:
        parts.append(f"task {', '.join(unscored)} not scored")
    return parts


def _rows(runs: list[StoredRun]) -> list[Row]:
    fill_unrecorded([run.settings for run in runs])
    groups: dict[str, list[StoredRun]] = defaultdict(list)
    for run in sorted(runs, key=lambda run: (run.measured.seed, run.measured.class_order)):
        what = [run.measured.method, run.measured.headline, run.measured.pretrained, run.scored_classes, run.settings]
        # A weight of 1 is one of 1.0.
        groups[repr(json.loads(json.dumps(what, sort_keys=True, default=str), parse_int=float))].append(run)
    labels = labels_of([group[0] for group in groups.values()], runs)
    return best_first([Row(label, group) for label, group in zip(labels, groups.values(), strict=True)])


def best_first(rows: list[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (-(row.mean_std("last_accuracy") or MeanStd(-1, None)).mean, row.label))
