"""What results.json and provenance.json must hold for a run to be summarised, resumed or extended."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, ValidationError, model_validator

from cil_lightning.common.errors import UserError
from cil_lightning.config.settings import Checksums

Curve = list[float | None]


class Schema(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)

    @classmethod
    def check(cls, content: dict[str, Any], file: Path) -> dict[str, Any]:
        try:
            cls.model_validate(content)
        except ValidationError as error:
            fault = error.errors()[0]
            raise UserError(f"{file} is damaged: {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
        return content


class Status(Schema):
    status: Literal["running", "finished", "interrupted", "failed"]


class RunWarning(Schema):
    kind: str
    task: int | None
    message: str


class Curves(Schema):
    accuracy_matrix: list[Curve]
    accuracy: Curve
    forgetting: Curve
    top5_accuracy: Curve
    mean_class_accuracy: Curve
    old_accuracy: Curve
    new_accuracy: Curve


class Scores(Curves):
    last_accuracy: float | None
    average_accuracy: float | None


class Stored(Schema):
    bytes: int
    exemplar_bytes: int
    prototype_bytes: int
    statistics_bytes: int
    plugin_bytes: int


class FinishedResults(Status):
    method: str
    dataset: str
    scored_on: str
    pretrained: bool
    class_order: list[int]
    class_names: list[str]
    task_sizes: list[NonNegativeInt] = Field(min_length=1)
    test_counts: list[int]
    headline: str
    classifiers: dict[str, Scores]
    parameters: int
    stored: Stored
    warnings: list[RunWarning] = []

    @model_validator(mode="after")
    def _covers_its_tasks(self) -> Self:
        curves = [getattr(scores, key) for scores in self.classifiers.values() for key in Curves.model_fields]
        if (
            self.headline not in self.classifiers
            or {len(curve) for curve in (*curves, self.test_counts)} != {len(self.task_sizes)}
            or {len(self.class_order), len(self.class_names)} != {sum(self.task_sizes)}
        ):
            raise ValueError("its figures do not cover its tasks")
        return self


class Provenance(Schema):
    run_id: str = Field(pattern=r"^\w+$")
    data_fingerprint: str
    test_fingerprints: list[str] = []
    resumed: list[dict[str, Any]]
    revisited: list[str] = []
    test_checksums: list[dict[str, Checksums]] = []
