"""The tables of the online study, from its stored figures."""

from collections.abc import Sequence

from benchmarks.online.variants import ABLATION, IN_FULL, Variant, mean_of
from benchmarks.reproduce.tables import mean_and_error
from docs.generate.markup import table, text
from docs.generate.tables_page import machines

INTRODUCTION = "These are the runs of [`benchmarks.online`](../reproducing.md#our-online-method). "
PLOT = "![Last accuracy against the FLOPs of training and of a prediction](../../benchmarks/online/figures/online.png)"
HEADERS = ["Seeds", "Last accuracy", "Training TFLOPs", "MFLOPs a prediction"]


def online_blocks() -> list[str]:
    runs = [run for variant in (*IN_FULL, *ABLATION) for run in variant.stored()]
    return [
        INTRODUCTION + text(f"They ran on {machines(*runs)}."),
        _table("On the test set", IN_FULL),
        PLOT,
        _table("At 16 pixels, on held-out images", ABLATION),
    ]


def _table(title: str, variants: Sequence[Variant]) -> str:
    return table([title, *HEADERS], [[variant.title, *_figures(variant)] for variant in variants])


def _figures(variant: Variant) -> list[str]:
    if not (runs := variant.stored()):
        return ["0", "not run", "–", "–"]
    return [
        str(len(runs)),
        mean_and_error([run["last_accuracy"] for run in runs]),
        f"{mean_of(runs, 'training_flops') / 1e12:.0f}",
        f"{mean_of(runs, 'inference_flops') / 1e6:.0f}",
    ]
