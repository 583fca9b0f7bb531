"""Finds run folders and reads what a comparison needs from them."""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cil_lightning.errors import UserError
from cil_lightning.keys import OPERATIONAL, READING, flatten, under
from cil_lightning.store.run_folder import RunFolder

# Repetitions of one experiment differ in these; the protocol covers the rest of the split.
NOT_SETTINGS = (
    *OPERATIONAL,
    *READING,
    *("seed", "inherited", "method.name", "trainer.accelerator", "dataset.name", "dataset.format"),
    *("split.order", "split.base", "split.increment", "split.max_tasks"),
)


class Scores(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)
    accuracy_matrix: list[list[float | None]]
    accuracy: list[float | None]
    forgetting: list[float | None]
    last_accuracy: float | None
    average_accuracy: float | None
    # Checked only when it is drawn, as it is most of the file.
    confusion_matrix: Any = None


class RunWarning(BaseModel):
    kind: str
    task: int | None = None
    message: str


class Measured(BaseModel):
    method: str
    dataset: str
    seed: int
    class_order: list[int]
    class_names: list[str]
    task_sizes: list[int] = Field(min_length=1)
    test_counts: list[int]
    train_seconds: list[float]
    other_seconds: list[float] = []
    headline: str
    classifiers: dict[str, Scores]
    scored_on: str = "test"
    pretrained: bool = False
    parameters: int | None = None
    stored: dict[str, int] = {}
    warnings: list[RunWarning] = []


@dataclass
class Run:
    path: Path
    measured: Measured
    settings: dict[str, Any]  # flat, and only those that make the experiment
    origin: dict[str, Any]
    command: str
    fingerprint: str

    @property
    def scores(self) -> Scores:
        return self.measured.classifiers[self.measured.headline]

    @property
    def figures(self) -> dict[str, float | None]:
        return {
            "last_accuracy": self.scores.last_accuracy,
            "average_accuracy": self.scores.average_accuracy,
            "forgetting": self.scores.forgetting[-1],
            "minutes": sum(self.measured.train_seconds + self.measured.other_seconds) / 60,
            "stored_bytes": self.measured.stored.get("bytes"),
            "parameters": self.measured.parameters,
        }

    @property
    def identity(self) -> str:
        """Equal for a copy of a run, and for a repetition that gave the very same result."""
        measured = self.measured
        parts = [measured.method, measured.dataset, measured.seed, measured.class_order, measured.task_sizes]
        return json.dumps([*parts, self.fingerprint, self.settings, self.scores.accuracy_matrix], default=str)


def collect(locations: Iterable[Path]) -> tuple[list[Run], list[tuple[Path, str]]]:
    """The finished runs below the locations, each once, and the others with the reason for leaving them out."""
    runs: dict[str, Run] = {}
    left_out = []
    for path in _find(locations):
        try:
            run = _read(RunFolder(path))
        except (UserError, OSError) as error:
            left_out.append((path, str(error)))
            continue
        if (first := runs.setdefault(run.identity, run)) is not run:
            left_out.append((path, f"the same run as {first.path}"))
    return list(runs.values()), left_out


def _find(locations: Iterable[Path]) -> Iterator[Path]:
    visited = set()
    for location in locations:
        for folder, children, files in os.walk(location, followlinks=True):
            if (real := os.path.realpath(folder)) in visited:
                children.clear()
                continue
            visited.add(real)
            children.sort()
            if "results.json" in files or {"config.yaml", "provenance.json"} <= set(files):
                children[:] = [child for child in children if child not in ("logs", "wandb")]
                yield Path(folder).absolute()


def _read(folder: RunFolder) -> Run:
    results = folder.read_results()
    if (status := results.get("status")) != "finished":
        reason = str(results.get("error", "")).strip().splitlines()[-1:]
        raise UserError(": ".join(["unfinished (running or killed)" if status == "running" else str(status), *reason]))
    try:
        measured = Measured.model_validate(results)
    except ValidationError as error:
        fault = error.errors()[0]
        raise UserError(f"results.json is damaged: {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
    tasks = len(measured.task_sizes)
    if measured.headline not in measured.classifiers or not all(
        len(one.accuracy) == len(one.forgetting) == tasks
        and [len(row) for row in one.accuracy_matrix] == list(range(1, tasks + 1))
        for one in measured.classifiers.values()
    ):
        raise UserError("results.json is damaged: its figures do not cover its tasks")
    config = folder.read_config() if folder.config_file.exists() else {}
    provenance = folder.read_provenance() if folder.provenance_file.exists() else {}
    settings = {key: value for key, value in flatten(config).items() if not under(key, NOT_SETTINGS)}
    if isinstance(gpus := settings.get("trainer.devices"), list):
        settings["trainer.devices"] = len(gpus)
    origin = config.get("origin")
    command, fingerprint = (str(provenance.get(key, "")) for key in ("command", "data_fingerprint"))
    return Run(folder.path, measured, settings, origin if isinstance(origin, dict) else {}, command, fingerprint)
