"""An evaluation in words, tables and pictures."""

import json
import math
from base64 import b64encode
from pathlib import Path
from typing import Any

import numpy as np
import torch
from matplotlib.figure import Figure

from cil_lightning.common.errors import shortlist
from cil_lightning.common.text import counted
from cil_lightning.reporting.figures.confusion import confusions
from cil_lightning.reporting.figures.style import print_style, save, shortened, wrapped
from cil_lightning.reporting.grids import Grid, csv_file
from cil_lightning.reporting.output_folder import OutputFolder
from cil_lightning.reporting.page import write_page
from cil_lightning.reporting.summary import accuracy_text, two_decimals
from cil_lightning.upkeep.evaluation import Scored

MOST_CONFUSIONS, MOST_MISTAKES, PICTURES_A_ROW = 10, 24, 6
Figures = dict[str, Any]


def summary_lines(found: Figures, scored: Scored) -> list[str]:
    state = "calibrated" if found["calibrated"] else "not calibrated"
    lines = [
        f"{found['run']} ({found['classifier']}) on {found['data']}, from {found['source']}",
        *(f"Skipped {line}" for line in found["skipped"]),
        *(f"The images of {old} count as {new}, as that class is now called." for old, new in scored.old_names.items()),
        f"{accuracy_text(found['accuracy'], found['images'], found['accuracy_interval'])}; mean over classes "
        f"{two_decimals(found['mean_class_accuracy'])}%; top-5 {two_decimals(found['top5_accuracy'])}%.",
        f"Mean confidence {two_decimals(found['mean_confidence'])}% ({state}); calibration error "
        f"{two_decimals(found['calibration_error'])} points.",
    ]
    if (parent := found["parent"]) and parent["images"]:
        lines.append(
            f"Change from the parent, {parent['run']}: {parent['accuracy_now'] - parent['accuracy']:+.2f} points, "
            f"from {two_decimals(parent['accuracy'])}% to {two_decimals(parent['accuracy_now'])}%, on the "
            f"{parent['images']:,} images of classes that both know; {parent['mended']} are newly right and "
            f"{parent['broken']} newly wrong."
        )
    elif parent:
        lines.append(f"The parent, {parent['run']}, knows none of these classes.")
    if (unknown := found["unknown"])["images"]:
        auroc = (
            "" if unknown["auroc"] is None else f" The unknown score tells them at an AUROC of {unknown['auroc']:.3f}."
        )
        lines.append(
            f"Not in those figures: {counted(unknown['images'], 'image')} of classes that the run does not know "
            f"({shortlist(unknown['classes'])}).{auroc}"
        )
    if found["trained_on"] is None:
        lines.append("No record of the run's training images is at hand, so the figures hold only if these are others.")
    elif found["trained_on"]:
        known = counted(found["trained_on"], "learned or forgotten image")
        lines.append(f"Not in those figures: {known}, or near copies.")
    return lines + found["warnings"]


def grids(found: Figures) -> list[Grid]:
    headers, rows = _class_rows(found)
    lines = [[name, count, *map(two_decimals, values)] for name, count, *values in rows]
    tables = [Grid.plain("Each class", [header.replace("_", " ").capitalize() for header in headers], lines)]
    if commonest := [list(one.values()) for one in found["confusions"][:MOST_CONFUSIONS]]:
        tables.append(Grid.plain("The commonest confusions", ["True", "Predicted", "Images"], commonest))
    if rates := [
        [one["share"], two_decimals(one["known"]), two_decimals(one["unknown"])] for one in found["unknown"]["rejected"]
    ]:
        headers = ["--reject", "% of known classes' images", "% of other images"]
        tables.append(Grid.plain("Marked as unknown", headers, rates))
    return tables


def write_files(found: Figures, scored: Scored, folder: OutputFolder) -> Path:
    folder.write("evaluation.json", json.dumps(found, indent=2) + "\n")
    headers, rows = _class_rows(found)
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


def _class_rows(found: Figures) -> tuple[list[str], list[list[Any]]]:
    """The worst class first."""
    parent, rows = found["parent"], []
    for one in sorted(found["classes"], key=lambda one: math.inf if one["accuracy"] is None else one["accuracy"]):
        rows.append(list(one.values()))
        if parent:
            before = parent["classes"].get(one["name"])
            rows[-1] += [before, None if before is None else parent["classes_now"][one["name"]] - before]
    return ["class", "images", "accuracy", "precision", *["parent_accuracy", "change"] * bool(parent)], rows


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
