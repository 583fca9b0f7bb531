"""Runs our online method, its ablation and its rivals, cheapest first, and plots accuracy against FLOPs.

python -m benchmarks.online [NAME ...] [key=value ...]

NAME may have wildcards, as in 'small*'. The same command goes on where it was stopped.
"""

import json
from fnmatch import fnmatchcase
from pathlib import Path

from benchmarks import harness
from benchmarks.online.plot import plot
from benchmarks.online.variants import ABLATION, IN_FULL, PRESET, STORED, Figures, Variant
from benchmarks.record import machine_of, refuse_departures, warning_kinds
from cil_lightning.common.errors import UserError, short_errors

VARIANTS = (*ABLATION, *IN_FULL)


def chosen(patterns: list[str]) -> list[Variant]:
    for pattern in patterns:
        if not any(fnmatchcase(one.name, pattern) for one in VARIANTS):
            raise UserError(f"No run matches {pattern}. The names are {', '.join(one.name for one in VARIANTS)}.")
    return [one for one in VARIANTS if any(fnmatchcase(one.name, pattern) for pattern in patterns or ["*"])]


def measure(variant: Variant, seed: int, place: Path, overrides: list[str]) -> Figures:
    start = [f"experiment={PRESET}", f"method={variant.method}", f"seed={seed}", *variant.changes]
    folder = harness.finish(place / variant.name / f"seed{seed}", *start, *overrides)
    refuse_departures(folder, *variant.changes)
    results = folder.read_finished_results()
    last = {name: round(scores["last_accuracy"], 2) for name, scores in results["classifiers"].items()}
    return {
        "last_accuracy": last[results["headline"]],
        "classifiers": last,
        "training_flops": sum(results["training_flops"]),
        "inference_flops": results["inference_flops"][-1],
        "warnings": warning_kinds(results),
        **machine_of(folder),
    }


def study(patterns: list[str], overrides: list[str], place: Path, stored: Path) -> None:
    harness.refuse_changes(overrides)
    for variant in chosen(patterns):
        for seed in variant.seeds:
            figures = measure(variant, seed, place, overrides)
            stored.mkdir(parents=True, exist_ok=True)
            variant.file(seed, stored).write_text(json.dumps(figures) + "\n", encoding="utf-8")
            print(f"{variant.name}, seed {seed}: {figures['last_accuracy']:.2f}", flush=True)
    if any(variant.stored(stored) for variant in IN_FULL):
        plot(stored, file := stored / "online.png")
        print(file)


def main() -> None:
    patterns, overrides, place, keep = harness.study_arguments(__doc__, "NAME", Path("outputs/online"))
    with short_errors():
        study(patterns, overrides, place, STORED if keep else place / "figures")


if __name__ == "__main__":
    main()
