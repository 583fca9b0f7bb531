"""The columns that a report can show of a run, by their keys in table.csv."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from cil_lightning.metrics.table import METRICS
from cil_lightning.store.catalog import StoredRun

WEIGHT_BYTES = 4
TASK_MEAN = "task_mean_accuracy"


@dataclass(frozen=True)
class Column:
    """How a run's value in a column is found, and which value is the best."""

    title: str
    value: Callable[[StoredRun], float | None]
    best: Callable[[Iterable[float]], float] | None = None  # None for a cost, of which no row is called the best


def _last_value(key: str, run: StoredRun) -> float | None:
    return run.scores.curves[key][-1]


def _total_bytes(run: StoredRun) -> int | None:
    """The weights and all that is stored besides. A run that reads all old images has no such size."""
    stored, parameters = run.measured.stored.get("bytes"), run.measured.parameters
    return None if stored is None or parameters is None or run.trains_jointly else stored + WEIGHT_BYTES * parameters


def _of_all(combine: Callable[[list[int]], int], values: list[int | None]) -> int | None:
    return None if None in values else combine([value or 0 for value in values])


COLUMNS = {
    "last_accuracy": Column("Last accuracy", lambda run: run.scores.last_accuracy, max),
    "average_accuracy": Column("Average accuracy", lambda run: run.scores.average_accuracy, max),
    **{key: Column(it.title, partial(_last_value, key), it.best) for key, it in METRICS.items() if it.compared},
    "intransigence": Column("Intransigence", lambda run: run.intransigence, min),
    "minutes": Column("Minutes", lambda run: sum(run.measured.train_seconds + run.measured.other_seconds) / 60),
    "stored_bytes": Column("Stored", lambda run: run.measured.stored.get("bytes")),
    "parameters": Column("Parameters", lambda run: run.measured.parameters),
    "trainable_parameters": Column("Trainable", lambda run: run.measured.trainable_parameters[-1]),
    "total_bytes": Column("Total memory", _total_bytes),
    "training_flops": Column("Training FLOPs", lambda run: _of_all(sum, run.measured.training_flops)),
    "inference_flops": Column("FLOPs an image", lambda run: run.measured.inference_flops[-1]),
    "peak_bytes": Column("Peak memory", lambda run: _of_all(max, run.measured.peak_bytes)),
}
# A choice of columns: each one's heading, by its key.
Headings = dict[str, str]
MAIN: Headings = {
    key: COLUMNS[key].title
    for key in ("last_accuracy", "average_accuracy", "forgetting", "minutes", "stored_bytes", "parameters")
}
FURTHER: Headings = {key: column.title for key, column in COLUMNS.items() if key not in MAIN}
# A table has these only where its scenario asks for them.
COLUMNS |= {
    key: Column(it.title, partial(_last_value, key), it.best)
    for key, it in METRICS.items()
    if it.optional or key == TASK_MEAN
}


def column_of(key: str) -> Column:
    """One of `COLUMNS`, or the last value of a user's metric or of what a part has logged."""
    if key in COLUMNS:
        return COLUMNS[key]
    return Column(key.partition(".")[2], lambda run: _own_curves(run).get(key, [None])[-1])


def own_columns(runs: Iterable[StoredRun]) -> Headings:
    return {key: column_of(key).title for key in sorted({key for run in runs for key in _own_curves(run)})}


def _own_curves(run: StoredRun) -> dict[str, list[float | None]]:
    kinds = {"metrics": run.scores.metrics, "logged": run.measured.logged}
    return {f"{kind}.{name}": curve for kind, curves in kinds.items() for name, curve in curves.items()}
