"""Each method's idea, paper, parts and evidence."""

import json
from collections import Counter, defaultdict
from itertools import groupby
from pathlib import Path
from typing import Literal

from benchmarks.record import RECORDED
from cil_lightning.metrics.published import FIGURES
from docs.generate.markup import codes, entries, facts, from_reference, link, page, table, text
from docs.generate.method_files import Method
from docs.generate.protocols_page import published_figures, recorded_runs, verdict_of
from docs.generate.tables_page import verdicts

LEGEND = """
Choose one by `method=`. [Methods](../methods.md) says how to change it, and [plugins](plugins.md) what its parts do.

An *exemplar* is a stored image of an old class, and a *prototype* is a class's mean feature. *Distillation* trains a
network to match its frozen copy from before the task. A *warm start* has a large first task, often half of the classes,
and a *cold start* has equal tasks. "Stores" is what a method keeps between tasks, besides one network.

## Evidence

Every method passes [the contract](../../tests/contract.py): on made-up images it learns, remembers (all but `finetune`
and `agem`), predicts what it scored, and resumes exactly. The other checks differ by method, and a dash is one that it
has not had.

| Column | Cell | Meaning |
| --- | --- | --- |
| Steps | steps | A tiny run agrees with the reference code to 1e-4 in [each step's loss terms and gradient norm, \
the last gradient, and what is stored](../baselines.md#the-check-of-single-steps) |
| | totals | So do each step's whole loss and gradient norm, and the final scores |
| | losses | The loss terms of one step agree to 1e-4; gradients are not compared |
| | outputs | Features and scores agree to 1e-4 after a whole tiny run; loss terms are not compared singly |
| Whole run | within 3, over 3 | The gap in points of accuracy, after a short run on CIFAR-100 beside the reference \
code |
| | rule only | The two classifiers were compared on the same CIFAR-100 features, with no training |
| Short table | above, below | Where it ends beside fine-tuning, on a short protocol of ours. This shows that a method \
works, and does not rank it. |
| Published figure | 3 of 4 reproduced | Of its figures that were run, in [the published protocols](protocols.md) |
| | not run | A [preset](../methods.md#presets) holds a published figure, but its full protocol has not been run |
| | no figure | No preset holds a figure to compare with |
| | no paper | There is no figure to reproduce |
"""
# Weakest first, so that a method's cell names its strongest.
COMPARISONS = {
    "pretrained_runs.json": "outputs",
    "reference_runs.json": "outputs",
    "stream_references.json": "totals",
    "reference_steps.json": "steps",
}
NONE = "–"


def methods_page(methods: list[Method], conf: Path, test_data: Path) -> str:
    comparisons, presets = _comparisons(test_data), _presets_with_figures(conf)
    judged = Counter((row.method, verdict) for row, verdict in verdicts())
    judged.update(_verdicts_of_single_runs(conf))
    evidence = {one.name: _evidence(one, comparisons, presets, judged) for one in methods}
    rows = [
        [entries([one.name]), one.about.family, text(one.about.stores), *evidence[one.name].values()] for one in methods
    ]
    blocks = [
        LEGEND,
        f"## The {len(methods)} methods",
        table(["`method=`", "Family", "Stores", *evidence[methods[0].name]], rows),
    ]
    for family, members in groupby(methods, lambda one: one.about.family):
        blocks.append(f"## {family.capitalize()}")
        for one in members:
            _, reference = comparisons.get(one.name, ("", ""))
            blocks += _entry(one, evidence[one.name], reference, presets[one.name])
    return page("Method reference", "conf/method, conf/experiment and tests/plugins/*.json", blocks)


def _comparisons(test_data: Path) -> dict[str, tuple[str, str]]:
    """For each method, how it is held to a reference's numbers, and to which code."""
    found = {}
    if "expected" in json.loads((test_data / "fcs_step.json").read_text(encoding="utf-8")):
        found["fcs"] = ("losses", "its authors' code")
    for name, kind in COMPARISONS.items():
        recorded = json.loads((test_data / name).read_text(encoding="utf-8"))
        found |= {method: (kind, values["source"]) for method, values in recorded.items()}
    return found


def _presets_with_figures(conf: Path) -> dict[str, list[str]]:
    found = defaultdict(list)
    for (preset, method), figures in published_figures(conf).items():
        kind = next(one for one in ("last", "task_mean", "average") if one in figures)
        figure = f"{figures[kind]}" + f" as the {FIGURES[kind].title.lower()}" * (kind != "last")
        found[method].append(f"`{preset}` ({figure}{', second-hand' * ('second-hand' in figures['source'])})")
    return found


def _evidence(
    method: Method,
    comparisons: dict[str, tuple[str, str]],
    presets: dict[str, list[str]],
    judged: Counter[tuple[str, str]],
) -> dict[str, str]:
    def declared(field: Literal["whole_run", "short_table"]) -> str:
        found = method.about.evidence.get(field)
        return link(text(found.verdict), from_reference(found.see)) if found else NONE

    met, missed = (judged[method.name, verdict] for verdict in ("reproduced", "missed"))
    if met or missed:
        published = link(f"{met} of {met + missed} reproduced", "protocols.md")
    elif presets[method.name]:
        published = "not run"
    else:
        published = "no paper" if method.about.paper.startswith("None") else "no figure"
    return {
        "Steps": comparisons[method.name][0] if method.name in comparisons else NONE,
        "Whole run": declared("whole_run"),
        "Short table": declared("short_table"),
        "Published figure": published,
    }


def _verdicts_of_single_runs(conf: Path) -> list[tuple[str, str]]:
    published, runs = published_figures(conf), recorded_runs(RECORDED)
    return [(key[1], verdict_of(runs[key], published[key])) for key in runs if key in published]


def _entry(method: Method, evidence: dict[str, str], reference: str, presets: list[str]) -> list[str]:
    about, file = method.about, f"conf/method/{method.name}.yaml"
    checks = {column: f"{column}: {cell}." for column, cell in evidence.items() if cell != NONE}
    if reference:
        checks["Steps"] = f"{evidence['Steps'].capitalize()} held to {text(reference)}."
    listed = {
        "Paper": text(about.paper),
        "Also named": codes(method.aliases),
        "Plugins": f"{entries(method.plugins, 'plugins.md') or 'none'} ({link('settings', from_reference(file))})",
        "Head": entries([method.head], "plugins.md") if method.head else "",
        "Classifier": entries([method.classifier], "plugins.md"),
        "Evidence": " ".join(checks.values()),
        "Presets, with the published last accuracy": ", ".join(presets),
        "Note": text(about.note),
    }
    return [f"### `{method.name}`", f"**{text(about.name)}.** {text(about.idea)}", facts(listed)]
