"""Finds run folders and reads what a comparison needs from them."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cil_lightning.common.errors import UserError
from cil_lightning.store.identity import fill_unrecorded, row_settings
from cil_lightning.store.run_folder import Results, RunFolder
from cil_lightning.store.schema import RunResults, Scores


@dataclass
class StoredRun:
    """What a report reads of one run folder."""

    path: Path
    measured: RunResults
    settings: dict[str, Any]  # flat, and only those that make the experiment
    origin: dict[str, Any]
    command: str
    fingerprint: str
    assignment: str
    intransigence: float | None = None  # known once it is compared with joint training

    @property
    def scores(self) -> Scores:
        return self.measured.classifiers[self.measured.headline]

    @property
    def experiment(self) -> str | None:
        """The preset that it was started from."""
        choices = self.origin.get("choices")
        return choices.get("experiment") if isinstance(choices, dict) else None

    @property
    def trains_jointly(self) -> bool:
        return self.measured.reads_old_data

    @property
    def scored_classes(self) -> int:
        """How many classes had test images after the last task."""
        measured = self.measured
        if (confusion := self.scores.confusion) is not None:
            return int(confusion.any(1).sum())
        return sum(size for size, count in zip(measured.task_sizes, measured.test_counts, strict=False) if count)

    @property
    def repeats(self) -> list[Any]:
        """Equal for runs that differ only in the seed or the class order."""
        measured = self.measured
        return [
            self.fingerprint,
            measured.scenario or measured.task_sizes,
            measured.method,
            measured.headline,
            self.settings,
        ]

    @property
    def order(self) -> tuple[str, ...]:
        """Equal for runs whose tasks had the same classes, or under a split the same images."""
        return (*self.measured.class_names, self.assignment)

    @property
    def identity(self) -> str:
        """Equal for a copy of a run, and for a repetition that gave the very same result."""
        measured = self.measured
        parts = [
            measured.method,
            measured.dataset,
            measured.seed,
            measured.class_order,
            measured.task_sizes,
            measured.scenario,
        ]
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
    if (status := results["status"]) != "finished":
        reason = str(results.get("error", "")).strip().splitlines()[-1:]
        raise UserError(": ".join(["unfinished (running or killed)" if status == "running" else status, *reason]))
    return _run(folder, results)


def failed_runs(paths: Iterable[Path]) -> Iterator[StoredRun]:
    """The failed runs among those folders, which have settings but may have no scores."""
    for folder in map(RunFolder, paths):
        with suppress(UserError, OSError):
            if (results := folder.read_results()).get("status") == "failed":
                yield _run(folder, results)


def _run(folder: RunFolder, results: Results) -> StoredRun:
    measured = RunResults.of(results, folder.results_file)
    config = folder.read_config() if folder.config_file.exists() else {}
    provenance = folder.read_provenance() if folder.provenance_file.exists() else {}
    settings = row_settings(config, provenance, measured.class_names)
    origin = config["origin"] if isinstance(config.get("origin"), dict) else {}
    overridden = origin.get("overridden")
    origin["overridden"] = [str(key) for key in overridden] if isinstance(overridden, list) else []
    command, fingerprint, assignment = (
        str(provenance.get(key) or "") for key in ("command", "data_fingerprint", "assignment")
    )
    return StoredRun(folder.path, measured, settings, origin, command, fingerprint, assignment)
