"""The resolved configuration of a run, typed and checked. conf/config.yaml explains each key.

A default here serves a user's file that leaves the key out. Stored runs get theirs from store/migrations.
"""

import math
import re
from collections.abc import Iterator, Mapping
from datetime import timedelta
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

from cil_lightning.common.errors import UserError, suggest
from cil_lightning.config.validation import explain

Fraction = Annotated[float, Field(ge=0, lt=1)]
Options = dict[str, Any]
Checksums = Annotated[str, Field(pattern=r"^([0-9a-f]{16})*$")]
OptimizerName = Literal["adam", "adamw", "muon", "sgd"]
GreyRange = tuple[float, float] | Literal["auto", "full"]
LAYOUT_VERSION = 3
TARGET = "_target_"
BatchLimit = PositiveInt | Annotated[float, Field(gt=0, le=1)]


class Section(BaseModel):
    """A section of the configuration, which refuses an unknown key and suggests a known one."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _suggest_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields and not cls._takes_options(values):
                raise ValueError(f"unknown key '{key}'. {suggest(str(key), cls.model_fields)}")
        return values

    @classmethod
    def _takes_options(cls, values: Options) -> bool:
        return False


class OpenSection(Section):
    """A section whose further keys are a `_target_` and the arguments of its kind."""

    model_config = ConfigDict(extra="allow")

    @property
    def options(self) -> Options:
        return dict(self.model_extra or {})

    @classmethod
    def _takes_options(cls, values: Options) -> bool:
        return True


class TargetSection(OpenSection):
    """A section that takes further keys only as the arguments of a `_target_`."""

    @classmethod
    def _takes_options(cls, values: Options) -> bool:
        return TARGET in values


class Augment(TargetSection):
    """The keys of `dataset.augment`."""

    pad: NonNegativeInt
    pad_with_mean: bool
    reflect: bool = False
    flip: bool
    brightness: Fraction
    resized_crop: bool
    auto_augment: bool | Literal["trivial"]


class Dataset(TargetSection):
    """The keys of `dataset`."""

    name: str
    benchmark: bool
    root: str | None
    format: Literal["official", "folder", "parquet", "custom"]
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
    background: Literal["white", "grey", "black"] = "white"
    jpeg_draft: bool = False
    grey: bool = False
    enlarge: Literal["torch", "pillow"] = "torch"
    layout: Literal["auto", "folders", "subfolders", "classes"]
    skip_unreadable: bool
    skip_unplaced: bool
    tables: list[str] | None = None
    image_column: str | None
    label_column: str | None
    domain_column: str | None = None
    domains: Literal["folders"] | Annotated[list[str | Options], Field(min_length=1)] | None = None
    near_copies: bool = True
    new_classes: Literal["all"] | list[str] = []
    named_classes: list[Annotated[str, Field(pattern=r"\S")]] = []
    # A stored run goes on finding and splitting its images, and ordering its classes, by the rules that it began with.
    layout_version: Annotated[int, Field(ge=1, le=LAYOUT_VERSION)] = LAYOUT_VERSION

    @field_validator("tables", mode="before")
    @classmethod
    def _one_or_several(cls, tables: Any) -> Any:
        return [tables] if isinstance(tables, str) else tables

    @field_validator("grey_range")
    @classmethod
    def _black_then_white(cls, scale: GreyRange) -> GreyRange:
        if isinstance(scale, tuple) and scale[0] >= scale[1]:
            raise ValueError("give the level of black, and then the higher one of white.")
        return scale

    def without_code(self) -> "Dataset":
        """The same keys, without a `_target_` and its arguments."""
        augment = Augment(**self.augment.model_dump(exclude=set(self.augment.options)))
        return Dataset(**self.model_dump(exclude={"augment", *self.options}), augment=augment)

    @property
    def is_vetted(self) -> bool:
        """Whether its copies are kept apart and its labels checked."""
        return not self.benchmark and self.layout_version >= 3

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

    @property
    def channels(self) -> int:
        return 1 if self.grey else 3

    @property
    def stored_shape(self) -> tuple[int, int, int]:
        return self.stored_size, self.stored_size, self.channels


class Architecture(Section):
    """The shape of a Hugging Face model, kept so that a stored run opens without its files."""

    family: str
    width: PositiveInt
    depth: PositiveInt
    heads: PositiveInt
    hidden_width: PositiveInt
    patch: PositiveInt
    eps: PositiveFloat
    activation: Literal["gelu", "gelu_pytorch_tanh", "quick_gelu", "swiglu"]
    qkv_bias: bool
    registers: NonNegativeInt


class Backbone(TargetSection):
    """The keys of `backbone`."""

    kind: Literal[
        "lenet",
        "mlp",
        "resnet8",
        "resnet32",
        "resnet18",
        "resnet18_online",
        "resnet18_slim",
        "mobilenetv2",
        "timm",
        "hf",
        "custom",
    ]
    name: str | None
    pretrained: bool
    last_relu: bool
    two_cils_layers: bool
    projection_shortcuts: bool = False
    glorot: bool = False
    revision: str | None = None
    weights: str | None = None
    weights_prefix: str | None = None
    weights_digest: str | None = None
    hf_architecture: Architecture | None = None
    widths: Annotated[list[PositiveInt], Field(min_length=1)] | None = None


class Text(Section):
    """The keys of `text`."""

    use: bool | Literal["auto"] = False
    templates: Annotated[list[str], Field(min_length=1)] | None = None
    classes: dict[str, Annotated[str, Field(pattern=r"\S")]] | None = None

    @field_validator("templates")
    @classmethod
    def _have_a_gap(cls, templates: list[str] | None) -> list[str] | None:
        for template in (one for one in templates or () if "{}" not in one):
            raise ValueError(f"'{template}' has no {{}} for the class's words.")
        return templates


class HeadSettings(OpenSection):
    """The keys of `head`."""

    kind: str = "linear"
    bias: bool
    init: Literal["uniform", "glorot", "small"]
    keep_old_rows: bool
    temperature: PositiveFloat


class Method(Section):
    """The keys of `method`."""

    name: str
    plugins: dict[str, Options]

    @field_validator("plugins", mode="before")
    @classmethod
    def _drop_nulls(cls, plugins: Any) -> Any:
        return without_nulls(plugins)


class SplitSettings(OpenSection):
    """The keys of `split`."""

    base: NonNegativeInt | Literal["all"] | None
    increment: PositiveInt | Annotated[list[PositiveInt], Field(min_length=1)] | None
    order: Annotated[int, Field(ge=0, lt=2**32)] | list[int | str] | None
    max_tasks: PositiveInt | None
    shots: PositiveInt | None
    validation: Fraction
    first_shots: PositiveInt | None = None
    kind: str = "classes"
    tasks: PositiveInt | None = None
    separate_outputs: bool = False
    fixed_shots: bool = False
    lists: str | None = None
    imbalance: Annotated[float, Field(gt=0, le=1)] | None = None
    tail: Literal["ordered", "shuffled"] = "ordered"

    @field_validator("imbalance", mode="before")
    @classmethod
    def _as_a_share(cls, imbalance: Any) -> Any:
        if isinstance(imbalance, int | float) and imbalance > 1:
            raise ValueError(f"give the smallest class's share of the largest, here {1 / imbalance:g}.")
        return imbalance

    @model_validator(mode="after")
    def _has_a_tail_to_shuffle(self) -> Self:
        if self.tail == "shuffled" and not self.imbalance:
            raise ValueError("tail=shuffled needs a long tail. Add scenario=long_tailed.")
        return self

    @classmethod
    def _takes_options(cls, values: Options) -> bool:
        return values.get("kind", "classes") != "classes"


class Protocol(Section):
    """The keys of `protocol`: what the learner is told and allowed."""

    task_labels: bool = False
    single_pass: bool = False
    boundaries: bool = True
    anytime_tests: NonNegativeInt = 20

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if not self.boundaries and self.task_labels:
            raise ValueError("a task-free run cannot be given each image's task. Choose one of task and task_free.")
        if not (self.boundaries or self.single_pass):
            raise ValueError("a stream without boundaries has no epochs. Set protocol.single_pass=true too.")
        return self


class MemoryBudget(Section):
    """The keys of `memory`."""

    size: NonNegativeInt | None
    per_class: NonNegativeInt | None
    selection: Literal["random", "herding"] | Options

    def quota(self, classes: int) -> int:
        """Exemplars of each class once `classes` have been seen."""
        return self.per_class if self.per_class is not None else (self.size or 0) // max(classes, 1)


class FirstTaskSettings(Section):
    """What the first task does differently. Null means the same as later tasks."""

    optimizer: OptimizerName | None
    lr: PositiveFloat | None
    weight_decay: NonNegativeFloat | None
    paper_epochs: PositiveInt | None
    drops: list[PositiveInt] | None
    batch_size: PositiveInt | None = None
    cosine: bool | Literal["quarter"] | None = None


class Train(Section):
    """The keys of `train`."""

    epochs: NonNegativeInt
    first_epochs: NonNegativeInt
    batch_size: PositiveInt
    optimizer: OptimizerName | Options
    lr: PositiveFloat
    momentum: Fraction
    eps: PositiveFloat
    weight_decay: NonNegativeFloat
    decay_biases: bool
    paper_epochs: PositiveInt
    drops: list[PositiveInt]
    cosine: bool | Literal["quarter"]
    drop_factor: Annotated[float, Field(gt=0, le=1)] = 0.1
    warmup: Annotated[float, Field(ge=0, le=1)] = 0.0
    head_rate: PositiveFloat = 1.0
    backbone_rate: Annotated[float, Field(gt=0, le=1)] = 1.0
    steps: PositiveInt | None = None
    carry_state: bool = False
    scheduler: Options | None = None
    scheduler_interval: Literal["epoch", "step"] = "epoch"
    first: FirstTaskSettings

    def rate_key(self, task: int) -> str:
        return "train.first.lr" if not task and self.first.lr is not None else "train.lr"


class Trainer(Section):
    """The keys of `trainer`."""

    accelerator: Literal["auto", "cpu", "gpu", "cuda", "mps"]
    devices: PositiveInt | Annotated[list[NonNegativeInt], Field(min_length=1)] | Literal["auto", -1]
    num_nodes: PositiveInt
    strategy: Literal["auto", "ddp", "ddp_find_unused_parameters_true"]
    precision: Literal["auto", "32-true", "bf16-mixed", "16-mixed"]
    sync_batchnorm: bool
    gradient_clip_val: NonNegativeFloat | None
    gradient_clip_algorithm: Literal["norm", "value"]
    deterministic: bool | Literal["warn"]
    benchmark: bool
    limit_train_batches: BatchLimit | None
    log_every_n_steps: PositiveInt
    enable_progress_bar: bool
    profiler: Literal["simple", "advanced", "pytorch"] | None
    accumulate_grad_batches: PositiveInt = 1
    fast_dev_run: bool | NonNegativeInt = False
    overfit_batches: Literal[0] | BatchLimit = 0
    max_time: str | dict[Literal["weeks", "days", "hours", "minutes", "seconds"], NonNegativeFloat] | None = None
    min_epochs: NonNegativeInt | None = None
    check_val_every_n_epoch: PositiveInt | None = None
    val_check_interval: BatchLimit | None = None
    limit_val_batches: Literal[0] | BatchLimit | None = None
    num_sanity_val_steps: Annotated[int, Field(ge=-1)] = 0
    detect_anomaly: bool = False
    enable_model_summary: bool = False

    @field_validator("precision", mode="before")
    @classmethod
    def _by_its_full_name(cls, precision: Any) -> Any:
        return {"32": "32-true", "bf16": "bf16-mixed", "16": "16-mixed"}.get(str(precision), precision)

    @field_validator("max_time", mode="before")
    @classmethod
    def _is_a_duration(cls, time: Any) -> Any:
        if not (time is None or isinstance(time, dict) or re.fullmatch(r"\d+:\d+:\d+:\d+", str(time))):
            raise ValueError("write it as DD:HH:MM:SS, or as {hours: 12}.")
        return time

    @property
    def max_seconds(self) -> float:
        if self.max_time is None:
            return math.inf
        if isinstance(self.max_time, dict):
            return timedelta(**{str(unit): count for unit, count in self.max_time.items()}).total_seconds()
        days, hours, minutes, seconds = map(int, self.max_time.split(":"))
        return timedelta(days, seconds, minutes=minutes, hours=hours).total_seconds()

    @property
    def batch_limit(self) -> float | None:
        """The limit on an epoch's batches, as a count or a share."""
        return int(self.fast_dev_run) or self.overfit_batches or self.limit_train_batches

    @property
    def draws_curve(self) -> bool:
        return bool(self.check_val_every_n_epoch or self.val_check_interval) and self.limit_val_batches != 0


class Confidence(Section):
    """The keys of `confidence`."""

    calibration: Literal["auto", "cross_validation", "held_out", "none"] = "none"
    held_out: Annotated[float, Field(gt=0, le=0.5)] = 0.1
    kept_features: PositiveInt = 25_000


class Speed(Section):
    """The keys of `speed`."""

    capture: bool
    compile: bool | Literal["auto"]
    threads: PositiveInt | None
    device_data_gib: NonNegativeFloat
    capture_distributed: bool = False


class Logger(Section):
    """The keys of `logger`."""

    kind: Literal["csv", "tensorboard", "wandb"]
    project: str | None = None
    entity: str | None = None
    group: str | None = None
    name: str | None = None
    tags: list[str] = []
    offline: bool = False
    timeout_seconds: PositiveFloat = 30.0


class Sweep(Section):
    """The keys of `sweep`."""

    share_first_task: bool
    jobs_per_gpu: PositiveInt
    objective: str
    tune_on_test: bool
    seeds: Annotated[list[int], Field(min_length=1)] | None = None


class Published(Section):
    """The results that a preset's source published for the method."""

    source: str
    last: float | None = None
    average: float | None = None
    task_mean: float | None = None  # the mean over the tasks' last accuracies
    task_aware: float | None = None  # that mean, where each image's task is given in testing
    anytime: float | None = None
    error: float | None = None  # the standard error of `last` or `task_mean`, over the source's seeds
    differences: list[str] = []  # sentences on where the preset cannot follow the code behind the figures


class Origin(Section):
    """How the run was asked for. Filled in by the command, never by the user."""

    choices: dict[str, str] = {}
    overridden: list[str] = []
    adapt: bool = False
    code_dirs: list[str] = []
    shared_first_tasks: str | None = None
    published: Published | None = None
    departures: list[str] = []


class Inherited(Section):
    """The tasks that an earlier run learned from one data set, under the names that their classes then had."""

    dataset: Dataset
    class_names: list[str]
    class_order: list[int]
    task_sizes: list[int]
    # How a run without a ledger knows its test images.
    test_fingerprints: list[str] = []
    test_checksums: list[dict[str, Checksums]] = []  # of each task's classes; only for a user's own images
    revisited: list[str] = []  # known classes that brought test images to the first of the tasks
    renamed: dict[str, str | None] = {}  # of all classes, after the tasks; None drops one


class Settings(Section):
    """All the settings of a run."""

    seed: int
    method: Method
    dataset: Dataset
    backbone: Backbone
    head: HeadSettings
    split: SplitSettings
    memory: MemoryBudget
    train: Train
    classifiers: dict[str, Options]
    headline: str
    trainer: Trainer
    speed: Speed
    logger: Logger
    sweep: Sweep
    checkpoint_seconds: NonNegativeFloat
    cache_dir: str | None
    confidence: Confidence = Confidence()
    protocol: Protocol = Protocol()
    text: Text = Text()
    feature_precision: Literal["float32", "bfloat16"] = "float32"
    keep_tasks: bool = False
    metrics: dict[str, Options] = {}
    callbacks: dict[str, Options] = {}
    loggers: dict[str, Options] = {}
    origin: Origin = Origin()
    inherited: list[Inherited] = []

    @field_validator("classifiers", "metrics", "callbacks", "loggers", mode="before")
    @classmethod
    def _drop_nulls(cls, entries: Any) -> Any:
        return without_nulls(entries)

    @property
    def inherited_tasks(self) -> int:
        return sum(len(earlier.task_sizes) for earlier in self.inherited)

    @property
    def targets(self) -> list[str]:
        """All code that the run names."""
        return list(dict.fromkeys([*self.learner_targets, *targets_in(self.model_dump())]))

    @property
    def may_have_text_side(self) -> bool:
        shape = self.backbone.hf_architecture
        return self.backbone.pretrained and shape is not None and shape.family in ("clip", "siglip")

    @property
    def is_class_incremental(self) -> bool:
        """Only such a run is kept up: calibrated, extended and edited."""
        return self.split.kind == "classes" and not (self.protocol.task_labels or self.protocol.single_pass)

    @property
    def learner_targets(self) -> list[str]:
        parts = [self.backbone.options, self.head.options, self.method.plugins, self.classifiers]
        return list(targets_in([*parts, self.memory.selection]))

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise UserError(explain(error)) from None

    def plain(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


def targets_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict) and TARGET in value:
        yield str(value[TARGET])
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from targets_in(item)


def without_nulls(entries: Any) -> Any:
    if not isinstance(entries, dict):
        return entries
    return {name: options for name, options in entries.items() if options is not None}
