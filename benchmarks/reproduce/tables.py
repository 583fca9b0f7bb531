"""The tables' rows, their seeds, and the rule by which a figure counts as reproduced."""

import json
import math
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from cil_lightning.config.files import CONF
from cil_lightning.metrics.published import FIGURES

STORED = Path(__file__).with_name("figures")
# Cheapest first, with each table's usual number of seeds.
TABLES = {
    "mnist_360": 10,
    "seq_mnist": 10,
    "perm_mnist": 10,
    "rot_mnist": 10,
    "split_mnist_class": 3,
    "split_mnist_task": 3,
    "split_mnist_domain": 3,
    "online_cifar100": 3,
}
COSTLY_SEEDS = {"gem": 3, "mir": 1}
# A published standard error from which three seeds would say too little.
LARGE_ERROR, MANY_SEEDS = 0.9, 10
TOLERANCE = 1  # points
HEADERS = ["Figure", "Seeds", "Ours", "Published", "Verdict"]


def standard_error(values: list[float]) -> float:
    return statistics.stdev(values) / math.sqrt(len(values)) if len(values) > 1 else 0


def mean_and_error(values: list[float]) -> str:
    return f"{statistics.fmean(values):.2f}" + f" ± {standard_error(values):.2f}" * (len(values) > 1)


@dataclass(frozen=True)
class Cell:
    """One published figure, and each seed's if they have been run."""

    figure: str
    published: float
    published_error: float  # standard; 0 if the source gives none
    values: list[float]
    diverged: int = 0  # seeds, which have no value

    @property
    def ours(self) -> str:
        lost = f", without {self.diverged} that diverged" * bool(self.diverged)
        return mean_and_error(self.values) + lost if self.values else "–"

    @property
    def agrees(self) -> bool:
        allowed = max(TOLERANCE, 2 * math.hypot(standard_error(self.values), self.published_error))
        return not self.diverged and abs(statistics.fmean(self.values) - self.published) <= allowed


@dataclass(frozen=True)
class Row:
    """One method of one table."""

    preset: str
    method: str
    published: dict[str, Any]

    @property
    def seeds(self) -> range:
        usual = MANY_SEEDS if self.published["error"] >= LARGE_ERROR else TABLES[self.preset]
        return range(1, 1 + COSTLY_SEEDS.get(self.method, usual))

    @property
    def figures(self) -> list[str]:
        return [name for name in FIGURES if name in self.published]

    def cells(self, measured: dict[str, Any]) -> list[Cell]:
        """The published error is that of the row's first figure."""
        errors = [self.published["error"], *[0] * len(self.figures)]
        return [
            Cell(name, self.published[name], error, measured.get(name, []), measured.get("diverged", 0))
            for name, error in zip(self.figures, errors, strict=False)
        ]

    def verdict(self, cell: Cell) -> str:
        if cell.figure == "anytime":  # It is shown beside the last accuracy, and is no cell of its own.
            return "–"
        if not cell.values:
            return "not run"
        return "reproduced" if cell.agrees else "missed"

    def lines(self, measured: dict[str, Any]) -> list[list[str]]:
        """Each has the method, and then the `HEADERS`."""
        return [
            [
                self.method,
                FIGURES[one.figure].title,
                str(len(self.seeds)),
                one.ours,
                f"{one.published:.2f}" + f" ± {one.published_error:.2f}" * bool(one.published_error),
                self.verdict(one),
            ]
            for one in self.cells(measured)
        ]


def rows() -> list[Row]:
    presets: dict[str, Any] = {name: OmegaConf.load(CONF / "experiment" / f"{name}.yaml") for name in TABLES}
    return [
        Row(name, method, dict(figures))
        for name, values in presets.items()
        for method, figures in values.preset.published.items()
    ]


def stored(preset: str, folder: Path = STORED) -> dict[str, Any]:
    """What was measured of each method."""
    file = folder / f"{preset}.json"
    return json.loads(file.read_text(encoding="utf-8")) if file.exists() else {}


def store(row: Row, measured: dict[str, Any], folder: Path = STORED) -> None:
    methods = stored(row.preset, folder) | {row.method: measured}
    lines = ",\n".join(f"  {json.dumps(method)}: {json.dumps(methods[method])}" for method in sorted(methods))
    folder.mkdir(exist_ok=True)
    (folder / f"{row.preset}.json").write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")
