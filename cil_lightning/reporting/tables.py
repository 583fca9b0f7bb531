"""A comparison as text: for the terminal, Markdown, LaTeX and CSV. Users' names stay text in each."""

import csv
import html
import io
import re

from tabulate import tabulate

from cil_lightning.reporting.comparison import Comparison, Row, Spread, Table
from cil_lightning.reporting.summary import figure, size_text

COLUMNS = {
    "last_accuracy": "Last accuracy",
    "average_accuracy": "Average accuracy",
    "forgetting": "Forgetting",
    "minutes": "Minutes",
    "stored_bytes": "Stored",
    "parameters": "Parameters",
}
BEST = {"last_accuracy": max, "average_accuracy": max, "forgetting": min}
DEPARTED = "(preset changed)"
LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After a row's \\, these two would be read as its options.
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "–": "--",
    "†": r"\dag{}",
    "\n": " ",
}

Cell = tuple[str, bool]  # its text, and whether it is its column's best


def cells(table: Table) -> tuple[list[str], list[list[Cell]]]:
    spreads = [{key: row.spread(key) for key in COLUMNS} for row in table.rows]
    best = {
        key: choose((spread.mean for row in spreads if (spread := row[key])), default=None)
        for key, choose in BEST.items()
    }
    with_published = any(row.published for row in table.rows)
    lines = []
    for row, figures in zip(table.rows, spreads, strict=True):
        line = [(row.marked_label, False), (str(len(row.runs)), False)]
        line += [(_text(key, one), one is not None and one.mean == best.get(key)) for key, one in figures.items()]
        lines.append(line + [(_published(row), False)] * with_published)
    return ["Method", "n", *COLUMNS.values()] + ["Published last"] * with_published, lines


def terminal_text(comparison: Comparison) -> str:
    parts = []
    for table in comparison.tables:
        headers, lines = cells(table)
        rows = [[text for text, _ in line] for line in lines]
        aligned = ["left"] + ["right"] * (len(headers) - 1)
        grid = tabulate(rows, headers, disable_numparse=True, colalign=aligned)
        parts.append("\n".join([table.title, grid, *table.notes]))
    if comparison.left_out:
        parts.append("Left out:" + "".join(f"\n  {path}: {reason}" for path, reason in comparison.left_out))
    return "\n\n".join(parts) or "No runs were found."


def markdown_text(comparison: Comparison) -> str:
    def escape(text: str) -> str:
        return re.sub(r"([\\`*_\[\]|$~])", r"\\\1", html.escape(" ".join(text.split()), quote=False))

    parts = []
    for table in comparison.tables:
        headers, lines = cells(table)
        rows = [[f"**{text}**" if best else escape(text) for text, best in line] for line in lines]
        grid = [headers, [":--"] + ["--:"] * (len(headers) - 1), *rows]
        parts.append(f"### {escape(table.title)}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in grid))
        parts += [f"{escape(note)}\n" for note in table.notes]
    return "\n".join(parts)


def latex_text(comparison: Comparison) -> str:
    def escape(text: str) -> str:
        return text.translate(str.maketrans(LATEX))

    parts = ["% Needs \\usepackage{booktabs}."]
    for table in comparison.tables:
        headers, lines = cells(table)
        rows = [[rf"\textbf{{{escape(text)}}}" if best else escape(text) for text, best in line] for line in lines]
        parts += [
            r"\begin{table*}[ht]",
            r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
            rf"\caption{{{escape(table.title)}. Mean $\pm$ standard deviation over $n$ runs.}}",
            rf"\begin{{tabular}}{{l{'r' * (len(headers) - 1)}}}",
            r"\toprule",
            " & ".join(headers) + r" \\",
            r"\midrule",
            *(" & ".join(row) + r" \\" for row in rows),
            r"\bottomrule",
            r"\end{tabular}",
            *(rf"\par {escape(note)}" for note in table.notes),
            r"\end{table*}",
        ]
    return "\n".join(parts) + "\n"


def csv_text(comparison: Comparison) -> str:
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    figures = [f"{key}_{part}" for key in COLUMNS for part in ("mean", "std")]
    writer.writerow(["protocol", "method", "n", *figures, "published_last_accuracy", "preset_changed", "warnings"])
    for table in comparison.tables:
        for row in table.rows:
            spreads = [row.spread(key) for key in COLUMNS]
            numbers = [value for one in spreads for value in ((one.mean, one.std) if one else (None, None))]
            names = [spreadsheet_text(table.title), spreadsheet_text(row.label)]
            warnings = spreadsheet_text(" ".join(row.warning_kinds))
            writer.writerow([*names, len(row.runs), *numbers, *(row.published or (None, None)), warnings])
    return stream.getvalue()


def spreadsheet_text(text: str) -> str:
    """An apostrophe stops a spreadsheet from running a cell as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _text(key: str, spread: Spread | None) -> str:
    if spread is None:
        return "–"
    if key == "parameters":
        return f"{spread.mean / 1e6:.2f} M"
    show = size_text if key == "stored_bytes" else figure
    exact = spread.std is None or (key == "stored_bytes" and not spread.std)
    return show(spread.mean) + ("" if exact else f" ± {show(spread.std or 0)}")


def _published(row: Row) -> str:
    if row.published is None:
        return "–"
    value, departed = row.published
    return f"{value:.2f} {DEPARTED}" if departed else figure(value)
