"""Runs the published tables, cheapest first, and prints our mean beside each published figure.

python -m benchmarks.reproduce [TABLE[:METHOD] ...] [key=value ...]

TABLE and METHOD may have wildcards, as in 'split_*:lwf'. The same command goes on where it was stopped.
"""

import contextlib
import io
import sys
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from tabulate import tabulate
from tqdm import tqdm

from benchmarks import harness
from benchmarks.record import machine_of, refuse_departures, warning_kinds
from benchmarks.reproduce.tables import HEADERS, TABLES, Row, rows, store
from cil_lightning.common.errors import Diverged, UserError, short_errors
from cil_lightning.metrics.published import FIGURES
from cil_lightning.store.run_folder import RunFolder

# The published figures were made in float32.
PRECISION = "trainer.precision=32-true"


def chosen_rows(patterns: list[str]) -> list[Row]:
    def matches(row: Row, pattern: str) -> bool:
        table, _, method = pattern.partition(":")
        return fnmatchcase(row.preset, table) and fnmatchcase(row.method, method or "*")

    every = rows()
    for pattern in patterns:
        if not any(matches(row, pattern) for row in every):
            methods = dict.fromkeys(row.method for row in every if matches(row, pattern.partition(":")[0]))
            kind = "Its methods" if methods else "The tables"
            raise UserError(f"No row matches {pattern}. {kind} are {', '.join(methods or TABLES)}.")
    return [row for row in every if any(matches(row, pattern) for pattern in patterns or ["*"])]


def finished_run(row: Row, seed: int, place: Path, overrides: list[str]) -> RunFolder | None:
    """None if it diverges, which some published settings do on some seeds."""
    start = [f"experiment={row.preset}", f"method={row.method}", f"seed={seed}", PRECISION]
    printed = io.StringIO()
    try:
        with contextlib.redirect_stderr(printed):
            folder = harness.finish(place / row.preset / row.method / f"seed{seed}", *start, *overrides)
    except SystemExit as stop:
        if isinstance(stop.__context__, Diverged):
            return None
        tqdm.write(printed.getvalue(), sys.stderr, end="")
        raise
    refuse_departures(folder)
    return folder


def measure(row: Row, place: Path, overrides: list[str]) -> dict[str, Any]:
    seeds = tqdm(row.seeds, f"{row.preset}, {row.method}", leave=False, disable=None)
    folders = [folder for seed in seeds if (folder := finished_run(row, seed, place, overrides))]
    if not folders:
        raise UserError(f"Every run of {row.method} on {row.preset} diverged. They are in {place}.")
    runs = [folder.read_finished_results() for folder in folders]
    scores = [results["classifiers"][results["headline"]] for results in runs]
    return {
        **{name: [round(FIGURES[name].ours(one) or 0, 2) for one in scores] for name in row.figures},
        **({"diverged": diverged} if (diverged := len(row.seeds) - len(folders)) else {}),
        "warnings": warning_kinds(*runs),
        **machine_of(folders[-1]),
    }


def reproduce(patterns: list[str], overrides: list[str], place: Path, keep: bool) -> None:
    harness.refuse_changes(overrides)
    verdicts: Counter[str] = Counter()
    chosen = chosen_rows(patterns)
    for preset in dict.fromkeys(row.preset for row in chosen):
        lines = []
        for row in (row for row in chosen if row.preset == preset):
            measured = measure(row, place, overrides)
            if keep:
                store(row, measured)
            lines += row.lines(measured)
        verdicts.update(line[-1] for line in lines)
        print(tabulate(lines, [preset, *HEADERS], disable_numparse=True), end="\n\n", flush=True)
    print(f"Reproduced: {verdicts['reproduced']} of {verdicts['reproduced'] + verdicts['missed']}. Runs: {place}")


def main() -> None:
    patterns, overrides, place, keep = harness.study_arguments(__doc__, "TABLE[:METHOD]", Path("outputs/reproduce"))
    with short_errors():
        reproduce(patterns, overrides, place, keep)


if __name__ == "__main__":
    main()
