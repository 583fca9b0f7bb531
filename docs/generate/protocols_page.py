"""The published figures that the presets hold, beside our recorded runs of them."""

import json
from pathlib import Path
from typing import Any

from benchmarks.reproduce.tables import TABLES, Cell
from docs.generate.markup import page, table, text
from docs.generate.method_files import load
from docs.generate.online_page import online_blocks
from docs.generate.tables_page import machines, table_blocks

UNPUBLISHED_SOURCE = "a run of the authors' code"
INTRODUCTION = """
Figures are top-1 accuracies in percent. "Last" is the accuracy after the last task, and "average" is its mean over the
tasks.
"""
SINGLE_RUNS = """
Each of ours is one run of a whole [preset](../methods.md#presets), by the command below the table. One seed has no
standard error, so it is *reproduced* only if its last accuracy is within 1 point. A row has dashes where we found no
published figure, as for [*A Tale of Two CILs*](../results.md#two-cils-in-full). To add a finished run to
`benchmarks/recorded`, use `python -m benchmarks.record RUN`.
"""
NOT_RUN = "A run of one of these presets prints the published figure beside its own result."

Figures = dict[tuple[str, str], dict[str, Any]]


def published_figures(conf: Path) -> Figures:
    """By preset and method, each with its source."""
    found = {}
    for file in sorted((conf / "experiment").glob("*.yaml")):
        if (source := _source(file)) != UNPUBLISHED_SOURCE:
            for method, figures in load(file).get("preset", {}).get("published", {}).items():
                found[file.stem, method] = {"source": source} | figures
    return found


def recorded_runs(folder: Path) -> Figures:
    runs = [json.loads(file.read_text(encoding="utf-8")) for file in sorted(folder.glob("*.json"))]
    return {(run["preset"], run["method"]): run for run in runs}


def verdict_of(run: dict[str, Any], published: dict[str, Any]) -> str:
    return "reproduced" if Cell("last", published["last"], 0, [run["last_accuracy"]]).agrees else "missed"


def protocols_page(conf: Path, recorded: Path) -> str:
    published, runs = published_figures(conf), recorded_runs(recorded)
    beside = [
        [
            *_names(key),
            *(_figure(run[name]) for name in ("last_accuracy", "average_accuracy")),
            *_published(published.get(key, {})),
            verdict_of(run, published[key]) if key in published else "–",
            text(machines(run)),
        ]
        for key, run in runs.items()
    ]
    others = {key: figures for key, figures in published.items() if key[0] not in TABLES}
    waiting = [[*_names(key), *_published(figures)] for key, figures in others.items() if key not in runs]
    names, theirs = ["`experiment=`", "Method"], ["Published last", "Published average", "Source"]
    blocks = [
        INTRODUCTION,
        "## Tables over several seeds",
        *table_blocks({preset: figures["source"] for (preset, _), figures in published.items()}),
        "## Single runs in full",
        SINGLE_RUNS,
        _without_empty_columns([*names, "Last", "Average", *theirs, "Verdict", "Hardware"], beside),
        "\n".join(["```sh", *(run["command"] for run in runs.values()), "```"]),
        "## Our online method",
        *online_blocks(),
        "## Not run",
        NOT_RUN,
        table([*names, *theirs], waiting),
    ]
    return page("Published protocols", "conf/experiment and the figures stored in benchmarks", blocks)


def _without_empty_columns(header: list[str], rows: list[list[str]]) -> str:
    kept = [column for column in range(len(header)) if any(row[column] != "–" for row in rows)]
    return table([header[column] for column in kept], [[row[column] for column in kept] for row in rows])


def _source(file: Path) -> str | None:
    """A preset's own, or else that of a file which it builds on."""
    values = load(file)
    bases = (file.parent / f"{name}.yaml" for name in values.get("defaults", ()) if isinstance(name, str))
    return values.get("preset", {}).get("source") or next(filter(None, map(_source, bases)), None)


def _names(key: tuple[str, str]) -> list[str]:
    return [f"`{key[0]}`", text(key[1])]


def _published(figures: dict[str, Any]) -> list[str]:
    return [_figure(figures.get("last")), _figure(figures.get("average")), text(figures.get("source", "–"))]


def _figure(value: float | None) -> str:
    return "–" if value is None else f"{value:.2f}"
