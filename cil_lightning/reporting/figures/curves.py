"""The figures of one table."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate
from statistics import fmean

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cil_lightning.metrics.table import METRICS
from cil_lightning.reporting import per_class
from cil_lightning.reporting.comparison import WARNING_MARK, MeanStd, Row, Table
from cil_lightning.reporting.figures.confusion import MOST_NAMES, MOST_NAMES_SIDE_BY_SIDE, confusions
from cil_lightning.reporting.figures.costs import COSTS, accuracy_by_cost
from cil_lightning.reporting.figures.style import COLOURS, DASHES, MARKERS, wrapped

MOST_LINES = 12
MOST_PANELS = 6
MOST_POINTS = 60


def draw(table: Table, earlier: Sequence[Table] = ()) -> Iterator[tuple[str, Figure]]:
    """Each figure that the table's runs allow, by name. A row keeps the look that it had in the earlier tables."""
    looks = list(dict.fromkeys(row.label for one in (*earlier, table) for row in one.rows[:MOST_LINES]))
    yield "accuracy", _curves(table, looks, "accuracy", "Accuracy on all classes so far (%)")
    if len(table.task_sizes) > 1:
        yield "forgetting", _curves(table, looks, "forgetting", "Forgetting F_t (points)")
    for key in (key for key in table.scenario_metrics if any(any(row.curve(key)) for row in table.rows)):
        yield (
            key,
            _anytime(table, looks) if key == "anytime_accuracy" else _curves(table, looks, key, METRICS[key].title),
        )
    rows, title = table.rows[:MOST_POINTS], _title(table, len(table.rows), MOST_POINTS)
    for name, (key, unit, label) in COSTS.items():
        if any((cost := row.mean_std(key)) and cost.mean and row.mean_std("last_accuracy") for row in rows):
            yield name, accuracy_by_cost(rows, title, key, unit, label)
    yield "accuracy_matrix", _accuracy_matrices(table)
    yield from _confusions(table)
    pair = {"head", "head_uncorrected"}
    if corrected := [row for row in table.rows if all(pair <= run.measured.classifiers.keys() for run in row.runs)]:
        yield "correction", _corrections(table, corrected)


def _title(table: Table, rows: int, most: int) -> str:
    return wrapped(table.title + (f"; the first {most} of {rows} rows" if rows > most else ""), 70)


def _axis(table: Table) -> tuple[list[int], str]:
    """What advances: the classes, if every run gains the same ones in each task and none returns; or else the tasks."""
    alike = all(run.measured.task_sizes == table.task_sizes for run in table.runs)
    if alike and all(table.task_sizes) and "class_forgetting" not in table.scenario_metrics:
        return list(accumulate(table.task_sizes)), "Classes learned"
    return list(range(1, len(table.task_sizes) + 1)), "Tasks learned"


def _line(axes: Axes, places: list[int], curve: list[MeanStd | None], style: int, **options: object) -> None:
    means = np.array([one.mean if one else np.nan for one in curve])
    stds = np.array([one.std or 0 if one else np.nan for one in curve])
    colour, marker = COLOURS[style % len(COLOURS)], MARKERS[style % len(MARKERS)]
    look = {"color": colour, "marker": marker, "markersize": 3.5, "linestyle": DASHES[style // len(COLOURS) % 4]}
    (line,) = axes.plot(places, means)
    line.set(**look | options)
    axes.fill_between(places, means - stds, means + stds, color=line.get_color(), alpha=0.18, linewidth=0)
    axes.set_xticks(places[:: math.ceil(len(places) / 11)])
    axes.grid(visible=True, alpha=0.25)


def _curves(table: Table, looks: list[str], figure_name: str, label: str) -> Figure:
    figure, (places, advancing) = Figure((6, 3.2), layout="constrained"), _axis(table)
    axes = figure.subplots()
    for row in table.rows[:MOST_LINES]:
        _line(axes, places, row.curve(figure_name), looks.index(row.label))
    axes.set(xlabel=advancing, ylabel=label)
    return _with_legend(figure, table, table.rows[:MOST_LINES])


def _anytime(table: Table, looks: list[str]) -> Figure:
    figure = Figure((6, 3.2), layout="constrained")
    axes, rows = figure.subplots(), [row for row in table.rows[:MOST_LINES] if row.runs[0].measured.anytime]
    for row in rows:
        tests = list(zip(*(run.measured.anytime for run in row.runs), strict=False))
        curve = [MeanStd.of(one.accuracy for one in same) for same in tests]
        _line(axes, [round(fmean(one.images for one in same)) for same in tests], curve, looks.index(row.label))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.set(xlabel="Images of the stream", ylabel="Accuracy on the classes seen (%)")
    return _with_legend(figure, table, rows)


def _with_legend(figure: Figure, table: Table, rows: list[Row]) -> Figure:
    (axes,) = figure.axes
    axes.set(title=_title(table, len(table.rows), MOST_LINES), ylim=np.minimum(axes.get_ylim(), 103))
    key = f"{WARNING_MARK} has warnings" if any(row.warned_runs for row in rows) else None
    labels = [wrapped(row.marked_label) for row in rows]
    legend = figure.legend(axes.lines, labels, loc="outside right upper", title=key)
    figure.set_figheight(max(figure.get_figheight(), legend.get_window_extent().height / figure.dpi + 0.2))
    return figure


def _panels(count: int, title: str) -> tuple[Figure, list[Axes]]:
    columns = count if count <= 4 else 3
    rows = math.ceil(count / columns)
    figure = Figure((max(4.8, 2.1 * columns + 0.8), 2.2 * rows + 0.4), layout="constrained")
    figure.suptitle(title)
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def _accuracy_matrices(table: Table) -> Figure:
    rows, tasks = table.rows[:MOST_PANELS], len(table.task_sizes)
    figure, panels = _panels(len(rows), _title(table, len(table.rows), MOST_PANELS))
    for axes, row in zip(panels, rows, strict=True):
        matrix = np.full((tasks, tasks), np.nan)
        for after, task in np.transpose(np.tril_indices(tasks)).tolist():
            if mean_std := MeanStd.of(run.scores.accuracy_matrix[after][task] for run in row.runs):
                matrix[after, task] = mean_std.mean
                if tasks <= 6:
                    colour = "black" if mean_std.mean > 55 else "white"
                    axes.text(task + 1, after + 1, f"{mean_std.mean:.0f}", color=colour, ha="center", va="center")
        image = axes.imshow(matrix, "cividis", vmin=0, vmax=100, extent=(0.5, tasks + 0.5, tasks + 0.5, 0.5))
        axes.set(title=wrapped(row.marked_label), xlabel="Tested on task", ylabel="After task")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    figure.colorbar(image, ax=panels, label="Accuracy (%)", shrink=0.8)
    return figure


def _confusions(table: Table) -> Iterator[tuple[str, Figure]]:
    rows = [(row, counts) for row in table.rows[:MOST_PANELS] if (counts := per_class.confusion(row)) is not None]
    if panels := [(row.marked_label, counts, row.runs[0].measured.class_names) for row, counts in rows]:
        yield "confusion", confusions(_title(table, len(table.rows), MOST_PANELS), panels)
    if len(panels) > 1 and MOST_NAMES_SIDE_BY_SIDE < len(panels[0][2]) <= MOST_NAMES:
        yield "confusion_named", confusions(wrapped(table.title, 70), panels[:1])


def _corrections(table: Table, rows: list[Row]) -> Figure:
    figure, panels = _panels(min(len(rows), MOST_PANELS), _title(table, len(rows), MOST_PANELS))
    places, advancing = _axis(table)
    for axes, row in zip(panels, rows, strict=False):
        _line(axes, places, row.curve("accuracy", "head"), 0)
        _line(axes, places, row.curve("accuracy", "head_uncorrected"), 1, linestyle="--")
        axes.set(title=wrapped(row.marked_label), xlabel=advancing, ylabel="Accuracy (%)")
    limits = [limit for axes in panels for limit in axes.get_ylim()]
    for axes in panels:
        axes.set_ylim(min(limits), max(limits))
    figure.legend(panels[0].lines, ["after correction", "before correction"], loc="outside lower center", ncols=2)
    return figure
