"""The violin plot, the polar chart, and the statistics behind them."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from cil_lightning.analysis import geometry
from cil_lightning.analysis.features import RunFeatures
from cil_lightning.reporting.figures.style import COLOURS, shortened

BLUE, ORANGE, RED = COLOURS[0], COLOURS[1], "#C00000"
STATISTICS_VERSION = 1


def violin_plot(run: RunFeatures, a: int, b: int) -> Figure:
    figure = Figure((6, 3.4), layout="constrained")
    axes, jitter = figure.subplots(), np.random.default_rng(0)
    for position, features in enumerate(run.sets.values()):
        for label, colour, direction in ((a, ORANGE, 1), (b, BLUE, -1)):
            distances = geometry.boundary_distances(features[label], run.weights, run.biases, a, b)
            if len(np.unique(distances)) > 1:
                side: Any = "high" if direction > 0 else "low"
                violin: Any = axes.violinplot(
                    [distances], [position], widths=0.9, showextrema=False, bw_method=0.2, side=side
                )
                violin["bodies"][0].set(facecolor=colour, alpha=0.5)
            offsets = direction * jitter.uniform(0.01, 0.1, len(distances))
            axes.scatter(position + offsets, distances, 2, colour, linewidths=0)
    axes.axhline(0, color=RED, linewidth=1)
    axes.axhline(geometry.post_scaled_boundary(run.weights, run.counts, a, b), color=RED, linewidth=1, linestyle="--")
    axes.set_xticks(range(len(run.sets)), list(run.sets))
    axes.set_ylabel(f"Distance to the boundary, towards {shortened(run.class_names[a], 22)}")
    _legend(figure, run, a, b, "after post-scaling")
    return figure


def polar_chart(run: RunFeatures, a: int, b: int) -> Figure:
    figure = Figure((7.5, 3.1), layout="constrained")
    norms, old = np.linalg.norm(run.weights, axis=1), run.old_classes
    aligned = run.weights.copy()
    if old:
        aligned[old:] *= norms[:old].mean() / norms[old:].mean()
    edges = np.linspace(0, 2 * np.pi, 361)
    panels = figure.subplots(1, len(run.sets), subplot_kw={"projection": "polar"})
    for axes, (title, features) in zip(panels, run.sets.items(), strict=True):
        for label, colour in ((a, ORANGE), (b, BLUE)):
            angles = geometry.plane_angles(features[label], run.weights[a], run.weights[b]) + np.pi
            heights = np.cbrt(np.histogram(angles, edges)[0])
            shown = heights > 0
            centres = edges[:-1][shown] + np.radians(0.5)
            axes.bar(centres, heights[shown] / max(heights.sum(), 1), np.radians(3), color=colour, alpha=0.5)
            axes.scatter(angles, np.full(len(angles), 0.049), 3, colour, linewidths=0)
        for weights, dashes in ((run.weights, "-"), (aligned, "--")):
            angle = geometry.boundary_angle(weights[a], weights[b])
            axes.plot([angle, angle, angle + np.pi], [0.05, 0, 0.05], color=RED, linewidth=1, linestyle=dashes)
        axes.set(title=title, ylim=(0, 0.05), yticks=[])
        axes.grid(alpha=0.3)
    _legend(figure, run, a, b, "after weight aligning")
    return figure


def statistics(run: RunFeatures) -> dict[str, Any]:
    """For each set: each class's deviation over all feature entries, and the balance of every pair's boundary."""
    sets = {}
    for title, features in run.sets.items():
        means = np.array([rows.mean(0) if len(rows) else np.full(rows.shape[1], np.nan) for rows in features])
        balance = geometry.boundary_balance(means, run.weights, run.biases, run.counts)
        sets[title] = {
            "deviations": [float(rows.std()) if len(rows) else None for rows in features],
            "balance": np.where(np.isnan(balance), np.array(None), balance).tolist(),
        }
    return {"format_version": STATISTICS_VERSION, "class_names": run.class_names, "sets": sets}


def _legend(figure: Figure, run: RunFeatures, a: int, b: int, corrected: str) -> None:
    handles = [Patch(color=ORANGE, alpha=0.6), Patch(color=BLUE, alpha=0.6)]
    lines = [Line2D([], [], color=RED, linewidth=1, linestyle=dashes) for dashes in ("-", "--")]
    ages = {label: "old" if label < run.old_classes else "new" for label in (a, b)}
    names = [f"{shortened(run.class_names[label], 30)} ({age})" for label, age in ages.items()]
    figure.legend([*handles, *lines], [*names, "boundary", corrected], loc="outside lower center", ncols=4)
