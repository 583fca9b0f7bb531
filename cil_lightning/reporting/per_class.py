"""Each class's figures after the last task, by its name, whatever the order in which a run learned it."""

import numpy as np

from cil_lightning.reporting.comparison import Row, Table
from cil_lightning.reporting.grids import Grid, csv_file
from cil_lightning.reporting.summary import two_decimals

MOST_COLUMNS = 12


def confusion(row: Row) -> np.ndarray | None:
    """Counts summed over the runs, with the classes in the order of the first."""
    names = row.runs[0].measured.class_names
    total = np.zeros((len(names), len(names)))
    try:
        for run in row.runs:
            places = {name: place for place, name in enumerate(run.measured.class_names)}
            order, counts = [places[name] for name in names], np.array(run.scores.confusion, float)
            total += counts.reshape(len(names), len(names))[np.ix_(order, order)]
    except (ValueError, TypeError, KeyError):
        return None
    return total


def accuracies(row: Row) -> dict[str, float]:
    """The accuracy of each class that has scored images."""
    if (counts := confusion(row)) is None:
        return {}
    figures = zip(row.runs[0].measured.class_names, counts.diagonal(), counts.sum(1), strict=True)
    return {name: float(100 * right / seen) for name, right, seen in figures if seen}


def grid(table: Table) -> Grid:
    columns = {row.label: accuracies(row) for row in table.rows[:MOST_COLUMNS]}
    names = dict.fromkeys(name for column in columns.values() for name in column)
    lines = [[name, *(two_decimals(column.get(name)) for column in columns.values())] for name in names]
    return Grid.plain(f"{table.title}: accuracy of each class", ["Class", *columns], lines)


def csv_text(tables: list[Table]) -> str:
    lines = [[one.title, row.label, *pair] for one in tables for row in one.rows for pair in accuracies(row).items()]
    return csv_file([["protocol", "method", "class", "accuracy"], *lines])
