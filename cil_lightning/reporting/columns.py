"""The columns that a report can show of a run, by their keys in table.csv."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from cil_lightning.metrics.table import METRICS
from cil_lightning.store.catalog import StoredRun

WEIGHT_BYTES = 4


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
}
# A choice of columns: each one's heading, by its key.
Headings = dict[str, str]
MAIN: Headings = {
    key: COLUMNS[key].title
    for key in ("last_accuracy", "average_accuracy", "forgetting", "minutes", "stored_bytes", "parameters")
}
FURTHER: Headings = {key: column.title for key, column in COLUMNS.items() if key not in MAIN}
