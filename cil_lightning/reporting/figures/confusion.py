"""Confusion matrices, with the classes' names where they fit."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cil_lightning.reporting.figures.style import shortened, wrapped

MOST_NAMES = 200
MOST_NAMES_SIDE_BY_SIDE = 30
INCHES_A_NAME = 0.095

Panel = tuple[str, np.ndarray, list[str]]  # a title, the counts, and the classes


def confusions(title: str, panels: list[Panel]) -> Figure:
    classes = len(panels[0][2])
    named = classes <= (MOST_NAMES if len(panels) == 1 else MOST_NAMES_SIDE_BY_SIDE)
    side = max(2.2, classes * INCHES_A_NAME + 1.4) if named else 2.2
    columns = len(panels) if len(panels) <= 3 else math.ceil(len(panels) / 2)
    rows = math.ceil(len(panels) / columns)
    figure = Figure((max(4.8, side * columns + 0.8), max(3.4, side * rows + 0.4)), layout="constrained")
    figure.suptitle(title)
    for index, (label, counts, names) in enumerate(panels, 1):
        axes, totals = figure.add_subplot(rows, columns, index), counts.sum(1, keepdims=True)
        shares = 100 * counts / np.where(totals, totals, np.nan)
        # The root scale shows the faint band of old classes taken for new ones.
        image = axes.imshow(shares, "Blues", norm=PowerNorm(0.5, 0, 100), interpolation="nearest")
        axes.set(title=wrapped(label), xlabel="Predicted class", ylabel="True class")
        _ticks(axes, names if named else [])
    figure.colorbar(image, ax=figure.axes, label="% of the true class", shrink=0.6, ticks=[0, 5, 20, 50, 100])
    return figure


def _ticks(axes: Axes, names: list[str]) -> None:
    short = [shortened(name, 22) for name in names]
    for axis, rotation in ((axes.xaxis, 90), (axes.yaxis, 0)):
        if names:
            axis.set_ticks(range(len(names)), short, rotation=rotation, size=6)
        else:
            axis.set_major_locator(MaxNLocator(5, integer=True))
