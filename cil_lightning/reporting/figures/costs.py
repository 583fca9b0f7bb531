"""Last accuracy against a cost: all that a method keeps, or its operations."""

from itertools import product

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from matplotlib.transforms import Bbox

from cil_lightning.reporting.comparison import Row
from cil_lightning.reporting.figures.style import COLOURS, wrapped

# By the figure's name: the report's column, its unit, and the axis's label.
COSTS = {
    "memory": ("total_bytes", 1e6, "Weights and all that is stored besides (MB)"),
    "compute": ("training_flops", 1e12, "Training (TFLOPs)"),
    "inference": ("inference_flops", 1e6, "Predicting one image (MFLOPs)"),
}
# In points, nearest first.
OFFSETS = sorted(
    product((6, -6, 30, -30, 55, -55, 80, -80, 110, 140), (0, 8, -8, 16, -16, 24, -24)),
    key=lambda offset: abs(offset[0]) + 3 * abs(offset[1]),
)


def accuracy_by_cost(rows: list[Row], title: str, key: str, unit: float, label: str) -> Figure:
    figure = Figure((6, 3.2 + len(rows) / 25), layout="constrained")
    axes, points = figure.subplots(), []
    for row in rows:
        if (accuracy := row.mean_std("last_accuracy")) and (size := row.mean_std(key)) and size.mean:
            points.append((row.marked_label, (size.mean / unit, accuracy.mean)))
            axes.errorbar(*points[-1][1], accuracy.std, color=COLOURS[0], marker="o", markersize=3, linewidth=0.7)
    joint = [row for row in rows if row.trains_jointly]
    if joint and (bound := joint[0].mean_std("last_accuracy")):
        line = axes.axhline(bound.mean, color="grey", linestyle="--", linewidth=0.8)
        figure.legend([line], ["joint training, which keeps all images"], loc="outside lower center")
    sizes = [size for _, (size, _) in points]
    axes.set(xscale="log", xlim=(min(sizes) / 1.4, max(sizes) * 1.6), title=title)
    axes.set(xlabel=label, ylabel="Last accuracy (%)")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if max(sizes) < 300 * min(sizes) else (1,)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda size, _: f"{size:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.grid(visible=True, alpha=0.25)
    figure.draw_without_rendering()
    _label(axes, points)
    return figure


def _label(axes: Axes, points: list[tuple[str, tuple[float, float]]]) -> None:
    """Each label takes the nearest place that covers no point and no other label."""
    taken = [Bbox([axes.transData.transform(place)] * 2).padded(2) for _, place in points]
    for label, place in points:
        text = wrapped(label, lines=2)
        note = axes.annotate(text, place, OFFSETS[0], textcoords="offset points", va="center", size=6.5)
        for offset in (*OFFSETS, OFFSETS[0]):
            note.set(position=offset, ha="left" if offset[0] > 0 else "right")
            box = note.get_window_extent()
            if axes.bbox.count_contains(box.corners()) == 4 and not box.count_overlaps(taken):
                break
        taken.append(box)
        leader = {"arrowstyle": "-", "color": "grey", "linewidth": 0.3, "shrinkA": 0}
        axes.annotate("", place, offset, textcoords="offset points", arrowprops=leader).set_in_layout(False)
        note.set_in_layout(False)
