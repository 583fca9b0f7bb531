"""The files of one run. docs/runs.md describes them."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from cil_lightning.common.errors import UserError, shortlist
from cil_lightning.common.files import digest, write_text
from cil_lightning.config.settings import Settings
from cil_lightning.store.migrations import FORMAT_VERSION, migrate
from cil_lightning.store.schema import FinishedResults, Provenance, Status

Results = dict[str, Any]


class RunFolder:
    """The paths of a run's files. Whatever it reads is checked, and has today's format."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path).expanduser().absolute()
        self.config_file = self.path / "config.yaml"
        self.results_file = self.path / "results.json"
        self.provenance_file = self.path / "provenance.json"
        self.model_file = self.path / "model.pt"
        self.learning_file = self.path / "learning.pt"
        self.ledger_file = self.path / "images.npz"
        self.progress_file = self.path / "progress.pt"
        self.first_task_file = self.path / "first_task.pt"
        self._starting_file = self.path / ".starting"

    def task_file(self, task: int) -> Path:
        """The model after that task, counted from 1, under `keep_tasks`."""
        return self.path / "tasks" / f"{task}.pt"

    @property
    def files(self) -> list[Path]:
        texts = [self.config_file, self.results_file, self.provenance_file]
        return [*texts, self.model_file, self.learning_file, self.ledger_file, self.progress_file, self.first_task_file]

    @property
    def own_paths(self) -> list[Path]:
        return [*self.files, *(self.path / name for name in (".lock", "logs", "tasks", "wandb"))]

    def holds_run(self) -> bool:
        """Whether it holds a run, or a file of the user's that is named like a run's."""
        return any(map(os.path.lexists, self.files)) and not self._starting_file.exists()

    def refuse_occupied(self, cure: str, force: bool = False) -> None:
        """`force` replaces a user's files, but never a run."""
        if not self.holds_run():
            return
        present = [file for file in self.files if os.path.lexists(file)]
        if any(file.suffix == ".pt" for file in present) or {self.config_file, self.provenance_file} <= set(present):
            raise UserError(f"{self.path} already holds a run. {cure}")
        if not force:
            raise UserError(
                f"{self.path} holds {shortlist(file.name for file in present)}, which a run would replace. {cure}"
            )

    @contextmanager
    def starting(self) -> Iterator[None]:
        """Until its first files are all written, the folder holds no run, and the command can be repeated."""
        self._starting_file.touch()
        for file in self.files:
            file.unlink(missing_ok=True)
        yield
        self._starting_file.unlink()

    def has_finished(self) -> bool:
        return self.results_file.exists() and self.read_results()["status"] == "finished"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system releases the lock when its holder dies, however it dies."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / ".lock").acquire(timeout=0)
        except Timeout:
            raise UserError(f"Another process is running in {self.path}. Wait for it, or stop it first.") from None
        with lock:
            yield

    def read_config(self) -> dict[str, Any]:
        """Read as plain data: `${...}` and `_target_` in a stored run are only text."""
        return self._read(self.config_file)

    def read_settings(self) -> Settings:
        values = {key: value for key, value in self.read_config().items() if key != "format_version"}
        try:
            return Settings.parse(values)
        except UserError as error:
            raise UserError(f"{self.config_file} is damaged: {error}") from None

    def read_results(self) -> Results:
        Status.of(results := self._read(self.results_file), self.results_file)
        expected = self.read_if_sound(self.provenance_file.name).get("results_mark")
        if results["status"] == "finished" and expected not in (None, _results_mark(results)):
            raise UserError(f"{self.results_file} and {self.provenance_file.name} belong to different runs.")
        return results

    def read_if_sound(self, name: str) -> dict[str, Any]:
        """config.yaml, results.json or provenance.json; or {} if that file is missing or damaged."""
        with suppress(UserError):
            return self.read_results() if name == self.results_file.name else self._read(self.path / name)
        return {}

    def finish(self, results: Results) -> None:
        self.write_provenance(self.read_provenance() | {"results_mark": _results_mark(results)})
        self.write_results(results | {"status": "finished"})

    def read_finished_results(self) -> Results:
        results = self.read_results()
        if results["status"] != "finished":
            raise UserError(f"{self.path} is {results['status']}, not finished. Finish it with resume= first.")
        FinishedResults.of(results, self.results_file)
        return results

    def read_provenance(self) -> dict[str, Any]:
        return self._read(self.provenance_file)

    def read_whole_provenance(self) -> dict[str, Any]:
        Provenance.of(provenance := self.read_provenance(), self.provenance_file)
        return provenance

    def write_settings(self, settings: Settings) -> None:
        values = {"format_version": FORMAT_VERSION, **settings.plain()}
        write_text(self.config_file, yaml.safe_dump(values, sort_keys=False, allow_unicode=True))

    def write_results(self, results: Results) -> None:
        _write_json(self.results_file, results)

    def write_provenance(self, provenance: dict[str, Any]) -> None:
        _write_json(self.provenance_file, provenance)

    def _read(self, file: Path) -> dict[str, Any]:
        if self._starting_file.exists():
            raise UserError(f"{self.path} was stopped before its run began. Repeat the command that made it.")
        if not file.is_file():
            raise UserError(f"{self.path} is not a run folder: it has no {file.name}.")
        try:
            text = file.read_text(encoding="utf-8-sig")
            content = deepcopy(_parsed_yaml(text)) if file == self.config_file else json.loads(text)
        except (ValueError, yaml.YAMLError) as error:
            raise UserError(f"{file} is damaged: {' '.join(str(error).split())}") from None
        return migrate(file.stem, content, file, self.read_if_sound)


@lru_cache(maxsize=16)  # Parsing is slow, and a command reads one run's settings several times.
def _parsed_yaml(text: str) -> Any:
    return yaml.safe_load(text)


def _results_mark(results: Results) -> str:
    """Identifies a run's results by their timings, which no two runs share."""
    return digest(results.get("other_seconds"))


def _write_json(file: Path, content: dict[str, Any]) -> None:
    version = {"format_version": FORMAT_VERSION}
    write_text(file, json.dumps(version | content | version, indent=2) + "\n")
