"""The tables that `make reproduce` runs, from their stored figures, and the README's sentence about them."""

import re
from collections import Counter
from itertools import groupby
from typing import Any

from benchmarks.reproduce.tables import HEADERS, Row, rows, stored
from docs.generate.markup import table, text

INTRODUCTION = """
[`make reproduce`](../reproducing.md) runs these tables. Ours is the mean over the seeds. Each ± is a standard error. A
figure is *reproduced* if the two differ by at most 1 point, or by at most two standard errors of their difference.
"""
IN_THE_README = re.compile(r"(?<=\[the published tables\]\(docs/reference/protocols.md\)\. ).*")


def verdicts() -> list[tuple[Row, str]]:
    return [(row, row.verdict(cell)) for row in rows() for cell in row.cells(stored(row.preset).get(row.method, {}))]


def tally() -> str:
    counts = Counter(verdict for _, verdict in verdicts())
    met, missed, waiting = counts["reproduced"], counts["missed"], counts["not run"]
    rest = f", and have not run {waiting}" * bool(waiting)
    return f"Of their {met + missed + waiting} figures, we reproduce {met} and miss {missed}{rest}."


def readme(present: str) -> str:
    return IN_THE_README.sub(tally(), present)


def machines(*runs: dict[str, Any]) -> str:
    return "; ".join(sorted({f"{one['hardware']}, {one['precision']}, torch {one['torch']}" for one in runs}))


def table_blocks(sources: dict[str, str]) -> list[str]:
    blocks = [INTRODUCTION, tally()]
    for preset, members in groupby(rows(), lambda row: row.preset):
        measured = stored(preset)
        lines = [line for row in members for line in row.lines(measured.get(row.method, {}))]
        ours = f" Ours ran on {machines(*measured.values())}." * bool(measured)
        blocks += [
            f"### `{preset}`",
            text(f"The source is {sources[preset]}.{ours}"),
            table(["Method", *HEADERS], lines),
        ]
    return blocks
