"""The resolved configuration of a run, typed and checked. conf/config.yaml explains each key."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from cil_lightning.errors import UserError, suggest

Fraction = Annotated[float, Field(ge=0, lt=1)]
Options = dict[str, Any]
OptimizerName = Literal["adam", "adamw", "sgd"]
GreyRange = tuple[float, float] | Literal["auto", "full"]
LAYOUT_VERSION = 2


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _suggest_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'. {suggest(str(key), cls.model_fields)}")
        return values


class Augment(Section):
    pad: NonNegativeInt
    pad_with_mean: bool
    flip: bool
    brightness: Fraction
    resized_crop: bool
    auto_augment: bool


class Dataset(Section):
    name: str
    root: str | None
    format: Literal["official", "folder", "parquet"]
    url: str | None
    md5: str | None
    download: bool
    classes: list[str] | None
    image_size: PositiveInt | None
    usual_size: PositiveInt
    fixed_size: bool
    crop_fraction: Annotated[float, Field(gt=0, le=1)]
    resize: Literal["crop", "stretch"]
    mean: tuple[float, float, float]
    std: tuple[PositiveFloat, PositiveFloat, PositiveFloat]
    augment: Augment
    test_fraction: Annotated[float, Field(gt=0, lt=1)]
    grey_range: GreyRange
    layout: Literal["auto", "folders", "classes"]
    skip_unreadable: bool
    skip_unplaced: bool
    image_column: str | None
    label_column: str | None
    # A stored run goes on finding its images, and ordering its classes, by the rules that it began with.
    layout_version: Annotated[int, Field(ge=1, le=LAYOUT_VERSION)] = LAYOUT_VERSION

    @field_validator("grey_range")
    @classmethod
    def _black_then_white(cls, scale: GreyRange) -> GreyRange:
        if isinstance(scale, tuple) and scale[0] >= scale[1]:
            raise ValueError("give the level of black, and then the higher one of white.")
        return scale

    @property
    def network_size(self) -> int:
        return self.image_size or self.usual_size

    @property
    def view_size(self) -> int:
        """Side after cropping. Small originals are enlarged only on the device, which keeps the cache small."""
        return min(self.network_size, self.usual_size) if self.fixed_size else self.network_size

    @property
    def stored_size(self) -> int:
        return round(self.view_size / self.crop_fraction)


class Backbone(Section):
    kind: Literal["lenet", "resnet32", "resnet18", "resnet18_slim", "mobilenetv2", "timm"]
    name: str | None
    pretrained: bool
    last_relu: bool
    two_cils_layers: bool


class Head(Section):
    bias: bool
    init: Literal["uniform", "glorot"]
    keep_old_rows: bool
    temperature: PositiveFloat


class Method(Section):
    name: str
    plugins: dict[str, Options]

    @property
    def targets(self) -> list[str]:
        """The classes that it imports from outside the package."""
        return [str(options["_target_"]) for options in self.plugins.values() if "_target_" in options]

    @field_validator("plugins", mode="before")
    @classmethod
    def _drop_nulls(cls, plugins: Any) -> Any:
        return without_nulls(plugins)


class Split(Section):
    base: NonNegativeInt | None
    increment: PositiveInt | Annotated[list[PositiveInt], Field(min_length=1)] | None
    order: Annotated[int, Field(ge=0, lt=2**32)] | list[int | str] | None
    max_tasks: PositiveInt | None
    shots: PositiveInt | None
    validation: Fraction


class Memory(Section):
    size: NonNegativeInt | None
    per_class: NonNegativeInt | None
    selection: Literal["random", "herding"]

    def quota(self, classes: int) -> int:
        """Exemplars of each class once `classes` have been seen."""
        return self.per_class if self.per_class is not None else (self.size or 0) // max(classes, 1)


class FirstTask(Section):
    """What the first task does differently. Null means the same as later tasks."""

    optimizer: OptimizerName | None
    lr: PositiveFloat | None
    weight_decay: NonNegativeFloat | None
    paper_epochs: PositiveInt | None
    drops: list[PositiveInt] | None


class Train(Section):
    epochs: NonNegativeInt
    first_epochs: NonNegativeInt
    batch_size: PositiveInt
    optimizer: OptimizerName
    lr: PositiveFloat
    momentum: Fraction
    eps: PositiveFloat
    weight_decay: NonNegativeFloat
    decay_biases: bool
    paper_epochs: PositiveInt
    drops: list[PositiveInt]
    cosine: bool
    first: FirstTask


class Trainer(Section):
    accelerator: Literal["auto", "cpu", "gpu", "cuda"]
    devices: PositiveInt | Annotated[list[NonNegativeInt], Field(min_length=1)] | Literal["auto", -1]
    num_nodes: PositiveInt
    strategy: Literal["auto", "ddp", "ddp_find_unused_parameters_true"]
    precision: Literal["auto", "32-true", "32", 32, "bf16-mixed", "bf16"]
    sync_batchnorm: bool
    gradient_clip_val: NonNegativeFloat | None
    gradient_clip_algorithm: Literal["norm", "value"]
    deterministic: bool
    benchmark: bool
    limit_train_batches: PositiveInt | Annotated[float, Field(gt=0, le=1)] | None
    log_every_n_steps: PositiveInt
    enable_progress_bar: bool
    profiler: Literal["simple", "advanced"] | None


class Speed(Section):
    capture: bool
    compile: bool | Literal["auto"]
    threads: PositiveInt | None
    device_data_gib: NonNegativeFloat


class Logger(Section):
    kind: Literal["csv", "tensorboard", "wandb"]
    project: str | None = None
    entity: str | None = None
    group: str | None = None
    name: str | None = None
    tags: list[str] = []
    offline: bool = False
    timeout_seconds: PositiveFloat = 30


class Sweep(Section):
    share_first_task: bool
    jobs_per_gpu: PositiveInt
    objective: Literal["last_accuracy", "average_accuracy"]
    tune_on_test: bool


class Published(Section):
    source: str
    last: float | None = None
    average: float | None = None


class Origin(Section):
    """How the run was asked for. Filled in by the command, never by the user."""

    choices: dict[str, str] = {}
    overridden: list[str] = []
    code_dirs: list[str] = []
    shared_first_tasks: str | None = None
    published: Published | None = None
    departures: list[str] = []


class Inherited(Section):
    """The tasks that an earlier run learned from one data set."""

    dataset: Dataset
    class_names: list[str]
    class_order: list[int]
    task_sizes: list[int]
    test_fingerprints: list[str]


class Settings(Section):
    seed: int
    method: Method
    dataset: Dataset
    backbone: Backbone
    head: Head
    split: Split
    memory: Memory
    train: Train
    classifiers: dict[str, Options]
    headline: str
    trainer: Trainer
    speed: Speed
    logger: Logger
    sweep: Sweep
    checkpoint_seconds: NonNegativeFloat
    cache_dir: str | None
    origin: Origin = Origin()
    inherited: list[Inherited] = []

    @field_validator("classifiers", mode="before")
    @classmethod
    def _drop_nulls(cls, classifiers: Any) -> Any:
        return without_nulls(classifiers)

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise UserError(explain(error)) from None

    def plain(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


def without_nulls(entries: Any) -> Any:
    if not isinstance(entries, dict):
        return entries
    return {name: options for name, options in entries.items() if options is not None}


def explain(error: ValidationError, prefix: str = "") -> str:
    """One line for each bad value. A union reports every branch, of which the first is enough."""
    lines: dict[str, str] = {}
    for fault in error.errors():
        path = [part for part in fault["loc"] if isinstance(part, str) and part.isidentifier()]
        key = ".".join(filter(None, [prefix, *(part for part in path if part not in ("int", "str", "bool"))]))
        if fault["type"] == "value_error":
            lines.setdefault(key, f"{key or 'configuration'}: {fault['msg'].removeprefix('Value error, ')}")
        elif fault["type"].startswith("missing"):
            lines.setdefault(key, f"{key} must be set.")
        else:
            lines.setdefault(key, f"{key}={fault['input']!r}: {fault['msg']}.")
    return "\n".join(lines.values())
