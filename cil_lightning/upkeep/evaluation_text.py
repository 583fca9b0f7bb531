"""An evaluation in words and tables."""

import math
from typing import Any

from cil_lightning.common.errors import shortlist
from cil_lightning.common.text import counted
from cil_lightning.reporting.grids import Grid
from cil_lightning.reporting.summary import accuracy_text, two_decimals
from cil_lightning.upkeep.evaluation import Scored

MOST_CONFUSIONS = 10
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
    headers, rows = class_rows(found)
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


def class_rows(found: Figures) -> tuple[list[str], list[list[Any]]]:
    """The worst class first."""
    parent, rows = found["parent"], []
    for one in sorted(found["classes"], key=lambda one: math.inf if one["accuracy"] is None else one["accuracy"]):
        rows.append(list(one.values()))
        if parent:
            before = parent["classes"].get(one["name"])
            rows[-1] += [before, None if before is None else parent["classes_now"][one["name"]] - before]
    return ["class", "images", "accuracy", "precision", *["parent_accuracy", "change"] * bool(parent)], rows
