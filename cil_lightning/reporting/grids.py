"""A table of text, for the terminal, Markdown, LaTeX and CSV. Users' names stay text in each."""

import html
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise

from tabulate import tabulate

from cil_lightning.common.text import csv_line, visible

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
    "‡": r"\ddag{}",
    "§": r"\S{}",
    "¶": r"\P{}",
    "²": r"$^2$",
}

ROWS_ON_A_PAGE = 45
# The first line keeps a document without graphicx working.
SHRUNK_TO_FIT = (
    r"\providecommand{\resizebox}[3]{#3}",
    r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
)

Cell = tuple[str, bool]  # its text, and whether it is its column's best


@dataclass
class Grid:
    """A titled table of text cells, with its notes."""

    title: str
    headers: list[str]
    lines: list[list[Cell]]
    notes: list[str] = field(default_factory=list)
    groups: list[tuple[str, int]] = field(default_factory=list)  # headers above those of all but the first column
    caption: str = ""  # what LaTeX adds to the title

    @classmethod
    def plain(cls, title: str, headers: list[str], lines: Iterable[Sequence[object]]) -> "Grid":
        return cls(title, headers, [[(str(value), False) for value in line] for line in lines])

    @property
    def full_headers(self) -> list[str]:
        above = ["", *(f"{name}: " for name, span in self.groups for _ in range(span))]
        return [a + b for a, b in zip(above, self.headers, strict=True)] if self.groups else self.headers

    def terminal(self) -> str:
        rows = [[visible(text) for text, _ in line] for line in self.lines]
        headers, aligned = list(map(visible, self.full_headers)), ["left"] + ["right"] * len(self.headers[1:])
        body = tabulate(rows, headers, disable_numparse=True, colalign=aligned if rows else None)
        return "\n".join([visible(self.title), body, *map(visible, self.notes)])

    def markdown(self) -> str:
        rows = [[f"**{_markdown(text)}**" if best else _markdown(text) for text, best in line] for line in self.lines]
        grid = [map(_markdown, self.full_headers), [":--"] + ["--:"] * len(self.headers[1:]), *rows]
        body = f"### {_markdown(self.title)}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in grid)
        return "\n".join([body, *(f"{_markdown(note)}\n" for note in self.notes)])

    def latex(self) -> str:
        """A float cannot break across pages, so a long table is several."""
        pages = math.ceil(len(self.lines) / ROWS_ON_A_PAGE)
        if pages <= 1:
            return self._latex_float()
        size = math.ceil(len(self.lines) / pages)
        return "".join(
            replace(
                self,
                title=f"{self.title} (part {page + 1} of {pages})",
                lines=self.lines[page * size : (page + 1) * size],
                notes=self.notes * (page == pages - 1),
            )._latex_float()
            for page in range(pages)
        )

    def _latex_float(self) -> str:
        rows = [[rf"\textbf{{{_latex(text)}}}" if best else _latex(text) for text, best in line] for line in self.lines]
        ends = list(accumulate((span for _, span in self.groups), initial=1))
        above = [
            "".join(rf" & \multicolumn{{{span}}}{{c}}{{{_latex(name)}}}" for name, span in self.groups) + r" \\",
            "".join(rf"\cmidrule(lr){{{start + 1}-{end}}}" for start, end in pairwise(ends)),
        ]
        parts = [
            r"\begin{table*}[htp]",
            r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
            rf"\caption{{{_latex(self.title)}. {self.caption}}}",
            *SHRUNK_TO_FIT,
            rf"\begin{{tabular}}{{l{'r' * len(self.headers[1:])}}}",
            r"\toprule",
            *above * bool(self.groups),
            " & ".join(map(_latex, self.headers)) + r" \\",
            r"\midrule",
            *(" & ".join(row) + r" \\" for row in rows),
            r"\bottomrule",
            r"\end{tabular}}",
            *(rf"\par {_latex(note)}" for note in self.notes),
            r"\end{table*}",
        ]
        return "\n".join(parts) + "\n"


def markdown_file(grids: Iterable[Grid]) -> str:
    return "\n".join(grid.markdown() for grid in grids)


def latex_file(grids: Iterable[Grid]) -> str:
    return "% Needs \\usepackage{booktabs}. With graphicx, a wide table shrinks to fit.\n" + "".join(
        grid.latex() for grid in grids
    )


def csv_file(rows: Iterable[Sequence[object]]) -> str:
    return "".join(map(csv_line, rows))


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]|$~])", r"\\\1", html.escape(" ".join(visible(text).split()), quote=False))


def _latex(text: str) -> str:
    return visible(text).translate(str.maketrans(LATEX))
