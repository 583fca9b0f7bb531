"""An evaluation's page, data files and pictures."""

import json
import math
from base64 import b64encode
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure

from cil_lightning.reporting.figures.confusion import confusions
from cil_lightning.reporting.figures.style import print_style, save, shortened, wrapped
from cil_lightning.reporting.grids import csv_file
from cil_lightning.reporting.output_folder import OutputFolder
from cil_lightning.reporting.page import write_page
from cil_lightning.upkeep.evaluation import Scored
from cil_lightning.upkeep.evaluation_text import Figures, class_rows, grids, summary_lines

MOST_MISTAKES, PICTURES_A_ROW = 24, 6


def write_files(found: Figures, scored: Scored, folder: OutputFolder) -> Path:
    folder.write("evaluation.json", json.dumps(found, indent=2) + "\n")
    headers, rows = class_rows(found)
    folder.write("classes.csv", csv_file([headers, *rows]))
    unknown = [None] * len(scored.names) if scored.unknown_scores is None else scored.unknown_scores.tolist()
    each = zip(scored.names, scored.truth, scored.predicted, scored.confidences.tolist(), unknown, strict=True)
    folder.write("images.csv", csv_file([["image", "true", "predicted", "confidence", "unknown_score"], *each]))
    with print_style() as lettering:
        drawn = {
            "mistakes": _mistakes(scored),
            "confusion": confusions("", [("", _counts(scored), scored.class_names)]),
        }
        images = {name: b64encode(save(one, folder, name)).decode() for name, one in drawn.items()}
    lines, key = summary_lines(found, scored), lettering.write_key(folder)
    return write_page("evaluation.html", folder, key=key, lines=lines, grids=grids(found), images=images)


def _counts(scored: Scored) -> np.ndarray:
    labels = {name: label for label, name in enumerate(scored.class_names)}
    counts = np.zeros((len(labels), len(labels)))
    np.add.at(
        counts, tuple([labels[name] for name in one[: scored.known]] for one in (scored.truth, scored.predicted)), 1
    )
    return counts


def _mistakes(scored: Scored) -> Figure:
    wrong = (~torch.tensor(scored.right)).nonzero()[:, 0]
    worst = wrong[scored.confidences[wrong].argsort(descending=True, stable=True)][:MOST_MISTAKES]
    rows = math.ceil(len(worst) / PICTURES_A_ROW)
    sheet = Figure((1.35 * PICTURES_A_ROW, 1.8 * rows + 0.4), layout="constrained")
    sheet.suptitle(
        f"The {len(worst)} surest of {len(wrong):,} mistakes, as the network saw them" if rows else "No mistakes"
    )
    for place, (row, pixels) in enumerate(zip(worst.tolist(), scored.images[worst].pixels(), strict=True), 1):
        axes = sheet.add_subplot(rows, PICTURES_A_ROW, place)
        axes.imshow(pixels.numpy())
        said = f"as {scored.predicted[row]}, {scored.confidences[row]:.0%}"
        axes.set_title(f"{wrapped(scored.truth[row], 24)}\n{wrapped(said, 24)}", size=7)
        axes.set(xticks=[], yticks=[], frame_on=False)
        axes.set_xlabel(shortened(Path(scored.names[row]).name, 26), size=5.5)
    return sheet
