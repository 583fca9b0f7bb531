"""Finds run folders and reads what a comparison needs from them."""

import json
import os
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cil_lightning.common.errors import UserError
from cil_lightning.config.keys import under, without_secret
from cil_lightning.metrics.continual import backward_transfer
from cil_lightning.store.confusions import confusion_in
from cil_lightning.store.identity import experiment, fill_unrecorded
from cil_lightning.store.run_folder import RunFolder


class Scores(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)
    accuracy_matrix: list[list[float | None]]
    accuracy: list[float | None]
    forgetting: list[float | None]
    last_accuracy: float | None
    average_accuracy: float | None
    task_aware_accuracy: list[float | None] = Field([None], min_length=1)
    calibration_error: list[float | None] = Field([None], min_length=1)
    # Checked only when it is drawn, as it is most of the file.
    confusion_matrix: Any = None
    confusions: Any = None

    @property
    def confusion(self) -> np.ndarray | None:
        with suppress(TypeError, ValueError, LookupError):
            return matrix if (matrix := confusion_in(dict(self))).ndim == 2 else None
        return None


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
    trainable_parameters: list[int | None] = Field([None], min_length=1)
    stored: dict[str, int] = {}
    warnings: list[RunWarning] = []
    edited: bool = False


@dataclass
class StoredRun:
    path: Path
    measured: Measured
    settings: dict[str, Any]  # flat, and only those that make the experiment
    origin: dict[str, Any]
    command: str
    fingerprint: str
    intransigence: float | None = None  # known once it is compared with joint training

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
            "stored_bytes": self.stored_bytes,
            "parameters": self.measured.parameters,
            "backward_transfer": backward_transfer(self.scores.accuracy_matrix),
            "task_aware_accuracy": self.scores.task_aware_accuracy[-1],
            "calibration_error": self.scores.calibration_error[-1],
            "intransigence": self.intransigence,
            "trainable_parameters": self.measured.trainable_parameters[-1],
            "total_bytes": self.total_bytes,
        }

    @property
    def experiment(self) -> str | None:
        """The preset that it was started from."""
        choices = self.origin.get("choices")
        return choices.get("experiment") if isinstance(choices, dict) else None

    @property
    def trains_jointly(self) -> bool:
        return self.measured.method in ("joint", "upperbound")

    @property
    def total_bytes(self) -> int | None:
        """With the weights in float32. A run that reads all old images has no such figure."""
        stored, parameters = self.stored_bytes, self.measured.parameters
        if stored is None or parameters is None or any(under(key, ["method.plugins.joint"]) for key in self.settings):
            return None
        return stored + 4 * parameters

    @property
    def stored_bytes(self) -> int | None:
        """A head needs no statistics. Early runs counted those of the classifiers scored beside it."""
        stored = self.measured.stored
        spare = stored.get("statistics_bytes", 0) if self.measured.headline in ("head", "head_uncorrected") else 0
        return stored["bytes"] - spare if "bytes" in stored else None

    @property
    def scored_classes(self) -> int:
        """After the last task."""
        measured = self.measured
        if (confusion := self.scores.confusion) is not None:
            return int(confusion.any(1).sum())
        return sum(size for size, count in zip(measured.task_sizes, measured.test_counts, strict=False) if count)

    @property
    def repeats(self) -> list[Any]:
        """Equal for runs that differ only in the seed or the class order."""
        return [self.fingerprint, self.measured.task_sizes, self.measured.method, self.measured.headline, self.settings]

    @property
    def identity(self) -> str:
        """Equal for a copy of a run, and for a repetition that gave the very same result."""
        measured = self.measured
        parts = [measured.method, measured.dataset, measured.seed, measured.class_order, measured.task_sizes]
        return json.dumps([*parts, self.fingerprint, self.settings, self.scores.accuracy_matrix], default=str)


def collect(locations: Iterable[Path]) -> tuple[list[StoredRun], list[tuple[Path, str]]]:
    """The finished runs below the locations, each once, and the others with the reason for leaving them out."""
    found, left_out = [], []
    for path in find_runs(locations):
        try:
            found.append(read_run(RunFolder(path)))
        except (UserError, OSError) as error:
            left_out.append((path, str(error)))
    fill_unrecorded([run.settings for run in found])
    runs: dict[str, StoredRun] = {}
    for run in found:
        if run.measured.edited:
            left_out.append((run.path, "made by editing another run's classes; score it with cil_lightning.evaluate"))
        elif (first := runs.setdefault(run.identity, run)) is not run:
            left_out.append((run.path, f"the same run as {first.path}"))
    return list(runs.values()), left_out


def find_runs(locations: Iterable[Path]) -> Iterator[Path]:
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


def read_run(folder: RunFolder) -> StoredRun:
    results = folder.read_results()
    if (status := results.get("status")) != "finished":
        reason = str(results.get("error", "")).strip().splitlines()[-1:]
        raise UserError(": ".join(["unfinished (running or killed)" if status == "running" else str(status), *reason]))
    measured = _measured(results)
    tasks = len(measured.task_sizes)
    if measured.headline not in measured.classifiers or not all(
        len(one.accuracy) == len(one.forgetting) == tasks
        and [len(row) for row in one.accuracy_matrix] == list(range(1, tasks + 1))
        for one in measured.classifiers.values()
    ):
        raise UserError("results.json is damaged: its figures do not cover its tasks")
    return _run(folder, measured)


def failed_runs(paths: Iterable[Path]) -> Iterator[StoredRun]:
    """They have settings, but no scores."""
    for folder in map(RunFolder, paths):
        with suppress(UserError, OSError):
            if (results := folder.read_results()).get("status") == "failed":
                yield _run(folder, _measured(results))


def _measured(results: dict[str, Any]) -> Measured:
    try:
        return Measured.model_validate(results)
    except ValidationError as error:
        fault = error.errors()[0]
        raise UserError(f"results.json is damaged: {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None


def _run(folder: RunFolder, measured: Measured) -> StoredRun:
    config = folder.read_config() if folder.config_file.exists() else {}
    provenance = folder.read_provenance() if folder.provenance_file.exists() else {}
    settings = experiment(config, provenance, measured.class_names)
    origin = config["origin"] if isinstance(config.get("origin"), dict) else {}
    overridden = origin.get("overridden")
    origin["overridden"] = [str(key) for key in overridden] if isinstance(overridden, list) else []
    command, fingerprint = (str(provenance.get(key, "")) for key in ("command", "data_fingerprint"))
    with suppress(ValueError):  # Earlier releases recorded it whole.
        command = shlex.join(map(without_secret, shlex.split(command)))
    return StoredRun(folder.path, measured, settings, origin, command, fingerprint)
