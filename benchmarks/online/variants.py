"""The runs of the online study, and their stored figures."""

import json
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PRESET = "online_cifar100_t10"
STORED = Path(__file__).with_name("figures")
# A quarter of the pixels, on held-out training images. A shorter stream would rank the settings otherwise.
SMALL = ("dataset.image_size=16", "dataset.augment.pad=1", "split.validation=0.1")
Figures = dict[str, Any]


@dataclass(frozen=True)
class Variant:
    name: str
    title: str
    changes: tuple[str, ...] = ()
    method: str = "rotated_replay"
    seeds: tuple[int, ...] = (1,)

    def file(self, seed: int, folder: Path) -> Path:
        """One for each run, so that commands side by side overwrite nothing."""
        return folder / f"{self.name}.seed{seed}.json"

    def stored(self, folder: Path = STORED) -> list[Figures]:
        files = (self.file(seed, folder) for seed in self.seeds)
        return [json.loads(file.read_text(encoding="utf-8")) for file in files if file.exists()]


def mean_of(runs: list[Figures], figure: str) -> float:
    return statistics.fmean(run[figure] for run in runs)


def _without(plugin: str) -> Variant:
    return Variant(f"small_without_{plugin}", f"Without `{plugin}`", (*SMALL, f"method.without=[{plugin}]"))


ABLATION = (
    Variant("small", "The whole method", SMALL),
    Variant("small_adamw", "AdamW in place of Muon", (*SMALL, "train.optimizer=adamw")),
    *map(_without, ("stage_head", "random_turns", "weight_average", "logit_adjustment", "repeated_views")),
)
IN_FULL = (
    Variant("er_ace", "ER-ACE", method="er_ace"),
    Variant("rotated_replay", "Rotated replay", seeds=(1, 2, 3)),
    Variant("scr", "SCR", method="scr"),
    Variant("wide", "Rotated replay, wider", ("backbone.widths=[32,64,128,256]",)),
)
