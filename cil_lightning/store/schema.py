"""What results.json and provenance.json must hold for a run to be reported, resumed or extended."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, NonNegativeInt, ValidationError, model_validator

from cil_lightning.common.errors import UserError
from cil_lightning.config.settings import Checksums
from cil_lightning.metrics.table import METRICS
from cil_lightning.store.confusions import confusion_in

Curve = list[float | None]


class Schema(BaseModel):
    """The strictly typed content of a stored JSON file."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False)

    @classmethod
    def of(cls, content: dict[str, Any], file: Path) -> Self:
        """The content of that file, or an error that names its first fault."""
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            fault = error.errors()[0]
            raise UserError(f"{file} is damaged: {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None


class Status(Schema):
    """The one field that every results.json has."""

    status: Literal["running", "finished", "interrupted", "failed"]


class RunWarning(Schema):
    """One entry of a run's `warnings`."""

    kind: str
    task: int | None
    message: str


class AnytimeTest(Schema):
    """The headline's accuracy after that many images of the stream."""

    images: int
    accuracy: float


def _known_metric(key: str) -> str:
    if key not in METRICS:
        raise ValueError(f"there is no metric '{key}'")
    return key


class Scores(Schema):
    """One classifier's entry."""

    accuracy_matrix: list[Curve]
    curves: dict[str, Curve]  # of each metric
    metrics: dict[str, Curve]  # the user's own
    last_accuracy: float | None
    average_accuracy: float | None
    # Checked only when they are read, as they are most of the file.
    confusion_matrix: Any = None
    confusions: Any = None

    @model_validator(mode="before")
    @classmethod
    def _gather_curves(cls, entry: Any) -> Any:
        return entry | {"curves": {key: entry.get(key) for key in METRICS}} if isinstance(entry, dict) else entry

    @property
    def confusion(self) -> np.ndarray | None:
        with suppress(TypeError, ValueError, LookupError):
            return matrix if (matrix := confusion_in(dict(self))).ndim == 2 else None
        return None


class RunResults(Status):
    """results.json, however far the run has come."""

    method: str
    dataset: str
    seed: int
    scored_on: str
    pretrained: bool
    reads_old_data: bool
    edited: bool
    class_order: list[int]
    class_names: list[str]
    task_sizes: list[NonNegativeInt] = Field(min_length=1)
    scenario: str | None
    scenario_metrics: list[Annotated[str, AfterValidator(_known_metric)]]
    task_names: list[str]
    test_counts: list[int]
    train_seconds: list[float]
    other_seconds: list[float]
    trainable_parameters: list[int | None]
    training_flops: list[int | None]
    inference_flops: list[int | None]
    peak_bytes: list[int | None]
    anytime: list[AnytimeTest]
    logged: dict[str, Curve]
    headline: str
    classifiers: dict[str, Scores]
    warnings: list[RunWarning]
    # Known once a task has finished.
    parameters: int | None = None
    stored: dict[str, int] = {}

    @model_validator(mode="after")
    def _covers_its_tasks(self) -> Self:
        tasks, entries = len(self.task_sizes), self.classifiers.values()
        curves: list[list[Any]] = [
            self.test_counts,
            *(self.trainable_parameters, self.training_flops, self.inference_flops, self.peak_bytes),
            *self.logged.values(),
            *(one for it in entries for one in (*it.curves.values(), *it.metrics.values())),
        ]
        if self.status == "finished" and (
            self.headline not in self.classifiers
            or {len(curve) for curve in curves} != {tasks}
            or any(list(map(len, scores.accuracy_matrix)) != list(range(1, tasks + 1)) for scores in entries)
            or {len(self.class_order), len(self.class_names)} != {sum(self.task_sizes)}
        ):
            raise ValueError("its figures do not cover its tasks")
        return self


class FinishedResults(RunResults):
    """What a finished run needs to be summarised, extended or edited."""

    parameters: int
    stored: dict[str, int]


class Provenance(Schema):
    """What provenance.json must hold for a run to go on."""

    run_id: str = Field(pattern=r"^\w+$")
    data_fingerprint: str
    assignment: str | None
    resumed: list[dict[str, Any]]
    parent: dict[str, Any] | None
    # How the run knows its test images, if it has no ledger.
    test_fingerprints: list[str]
    test_checksums: list[dict[str, Checksums]]
    revisited: list[str]
