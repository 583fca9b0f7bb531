"""A comparison's tables of figures, one for each protocol."""

from cil_lightning.common.text import visible
from cil_lightning.reporting.comparison import Comparison, MeanStd, Row, Table
from cil_lightning.reporting.grids import Cell, Grid, csv_file
from cil_lightning.reporting.summary import figure, size_text

COLUMNS = {
    "last_accuracy": "Last accuracy",
    "average_accuracy": "Average accuracy",
    "forgetting": "Forgetting",
    "minutes": "Minutes",
    "stored_bytes": "Stored",
    "parameters": "Parameters",
}
FURTHER = {
    "backward_transfer": "Backward transfer",
    "task_aware_accuracy": "Task-aware accuracy",
    "calibration_error": "Calibration error",
    "intransigence": "Intransigence",
    "trainable_parameters": "Trainable",
    "total_bytes": "Total memory",
}
BEST = dict.fromkeys(("last_accuracy", "average_accuracy", "backward_transfer", "task_aware_accuracy"), max)
BEST |= dict.fromkeys(("forgetting", "calibration_error", "intransigence"), min)
DEPARTED = "(preset changed)"
SPREAD_CAPTION = r"Mean $\pm$ standard deviation over $n$ runs."

Columns = dict[str, str]


def grid(table: Table, columns: Columns = COLUMNS) -> Grid:
    with_published = "last_accuracy" in columns and any(row.published for row in table.rows)
    lines = [
        [(row.marked_label, False), (str(len(row.runs)), False), *figure_cells(row, table, columns)]
        + [(_published(row), False)] * with_published
        for row in table.rows
    ]
    headers = ["Method", "n", *columns.values()] + ["Published last"] * with_published
    return Grid(table.title, headers, lines, table.notes, caption=SPREAD_CAPTION)


def figure_cells(row: Row, table: Table, columns: Columns) -> list[Cell]:
    cells, rivals = [], table.rivals
    competes = any(row is other for other in rivals)
    for key in columns:
        own, means = row.mean_std(key), (mean_std.mean for other in rivals if (mean_std := other.mean_std(key)))
        best = competes and own is not None and key in BEST and own.mean == BEST[key](means)
        cells.append((_text(key, own), best))
    return cells


def terminal_text(comparison: Comparison) -> str:
    parts = [grid(table).terminal() for table in comparison.tables]
    if comparison.left_out:
        parts.append("Left out:" + "".join(f"\n  {visible(f'{path}: {why}')}" for path, why in comparison.left_out))
    return "\n\n".join(parts) or "No runs were found."


def csv_text(comparison: Comparison) -> str:
    main, further = ([f"{key}_{part}" for key in keys for part in ("mean", "std")] for keys in (COLUMNS, FURTHER))
    lines: list[list[object]] = [
        ["protocol", "method", "n", *main, "published_last_accuracy", "preset_changed", "warnings", *further, "notes"]
    ]
    for table in comparison.tables:
        for row in table.rows:
            mean_stds = [row.mean_std(key) for key in COLUMNS | FURTHER]
            numbers = [value for one in mean_stds for value in ((one.mean, one.std) if one else (None, None))]
            marks = [*(row.published or (None, None)), " ".join(row.warning_kinds)]
            figures = [*numbers[: len(main)], *marks, *numbers[len(main) :]]
            lines.append([table.title, row.label, len(row.runs), *figures, " ".join(row.remarks)])
    return csv_file(lines)


def _text(key: str, mean_std: MeanStd | None) -> str:
    if mean_std is None:
        return "–"
    if key == "trainable_parameters" and mean_std.mean < 1e5:
        return f"{mean_std.mean:,.0f}"
    if key.endswith("parameters"):
        return f"{mean_std.mean / 1e6:.2f} M"
    show = size_text if key.endswith("_bytes") else figure
    exact = mean_std.std is None or (key.endswith("_bytes") and not mean_std.std)
    return show(mean_std.mean) + ("" if exact else f" ± {show(mean_std.std or 0)}")


def _published(row: Row) -> str:
    if row.published is None:
        return "–"
    value, departed = row.published
    return f"{value:.2f} {DEPARTED}" if departed else figure(value)
