"""Accuracy against the cost of training and of a prediction."""

from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.online.variants import IN_FULL, mean_of
from cil_lightning.reporting.figures.style import COLOURS, MARKERS, print_style

COSTS = {"training_flops": ("Training (TFLOPs)", 1e12), "inference_flops": ("Predicting an image (MFLOPs)", 1e6)}


def plot(stored: Path, file: Path) -> None:
    with print_style():
        panels = (figure := Figure((6, 2.6), layout="constrained")).subplots(1, len(COSTS), sharey=True)
        for axes, (cost, (title, unit)) in zip(panels, COSTS.items(), strict=True):
            for variant, colour, marker in zip(IN_FULL, COLOURS, MARKERS, strict=False):
                if runs := variant.stored(stored):
                    point = mean_of(runs, cost) / unit, mean_of(runs, "last_accuracy")
                    axes.plot(*point, marker, color=colour, label=variant.title)
            axes.margins(0.1)
            axes.set(xlabel=title, xlim=(0, None), ylim=(0, None))
        panels[0].set_ylabel("Last accuracy (%)")
        panels[-1].legend(loc="lower right", frameon=True)  # Or its markers would pass for points.
        figure.savefig(file)
