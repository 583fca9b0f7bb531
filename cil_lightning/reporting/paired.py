"""Each row against a baseline, run by run over the seeds and class orders that they share."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass, fields
from statistics import fmean, stdev

from cil_lightning.reporting.columns import COLUMNS
from cil_lightning.reporting.comparison import Row, Table, best_first
from cil_lightning.reporting.grids import Grid, csv_file
from cil_lightning.reporting.summary import two_decimals

FIGURES = {key: COLUMNS[key].title for key in ("last_accuracy", "average_accuracy")}
NOTE = "Paired by seed and class order. Student's t-test, two-sided, not corrected for the number of rows."


@dataclass
class Difference:
    """A row's metric minus the baseline's, with a paired t-test."""

    method: str
    baseline: str
    figure: str
    pairs: int
    wins: int
    mean_difference: float | None = None
    low_95: float | None = None
    high_95: float | None = None
    p: float | None = None


def differences(table: Table, baseline: str | None) -> list[Difference]:
    """Each row's differences from the table's best row, unless another is named."""
    candidates = best_first(table.rivals) if baseline is None else [row for row in table.rows if row.label == baseline]
    base = next(iter(candidates), None)
    return [_difference(row, base, key) for key in FIGURES for row in table.rows if base and row is not base]


def grids(tables: list[Table], baseline: str | None) -> Iterator[Grid]:
    for table in tables:
        if found := differences(table, baseline):
            lines = [[one.method, FIGURES[one.figure], one.pairs, one.wins, *_texts(one)] for one in found]
            headers = ["Method", "Figure", "Pairs", "Higher in", "Difference", "95% interval", "p"]
            grid = Grid.plain(f"{table.title}: differences from {found[0].baseline}", headers, lines)
            grid.notes.append(NOTE)
            yield grid


def csv_text(tables: list[Table], baseline: str | None) -> str:
    lines = [[table.title, *astuple(one)] for table in tables for one in differences(table, baseline)]
    return csv_file([["protocol", *(one.name for one in fields(Difference))], *lines])


def _difference(row: Row, base: Row, key: str) -> Difference:
    ours, theirs = _by_repetition(row, key), _by_repetition(base, key)
    gaps = [ours[repetition] - theirs[repetition] for repetition in ours if repetition in theirs]
    found = Difference(row.label, base.label, key, len(gaps), sum(gap > 0 for gap in gaps))
    found.mean_difference = fmean(gaps) if gaps else None
    if len(gaps) > 1 and stdev(gaps) > 1e-9:
        from scipy.stats import ttest_1samp  # It is slow to import.

        test = ttest_1samp(gaps, 0)
        found.p, (found.low_95, found.high_95) = float(test.pvalue), map(float, test.confidence_interval())
    return found


def _by_repetition(row: Row, key: str) -> dict[tuple[object, ...], float]:
    """Runs that repeat a seed, on a device that rounds otherwise, count as one."""
    values: dict[tuple[object, ...], list[float]] = {}
    for run in row.runs:
        if (value := COLUMNS[key].value(run)) is not None:
            values.setdefault((run.measured.seed, *run.measured.class_names), []).append(value)
    return {repetition: fmean(found) for repetition, found in values.items()}


def _texts(one: Difference) -> list[str]:
    mean = "–" if one.mean_difference is None else f"{one.mean_difference:+.2f}"
    if one.p is None:
        return [mean, "–", "–"]
    return [
        mean,
        f"{two_decimals(one.low_95)} to {two_decimals(one.high_95)}",
        f"{one.p:.3f}" if one.p >= 0.001 else "< 0.001",
    ]
