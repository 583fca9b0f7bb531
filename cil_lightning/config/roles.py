"""What each setting affects, and so where it counts: in resuming, extending, topping up, presets and reports.

A new key needs a line in `ROLES` only if its role is not that of its section.
"""

from collections.abc import Collection, Mapping
from enum import Enum, auto
from typing import Any


class KeyRole(Enum):
    """What a setting affects."""

    OPERATION = auto()  # where and how a run is carried out, which never changes what it learns
    HARDWARE = auto()
    PRECISION = auto()
    SEED = auto()
    NAME = auto()  # of the method
    FILE_FORMAT = auto()
    # These three act only through which pixels are read, and a run's fingerprints cover those.
    LAYOUT = auto()
    READING = auto()
    DECODING = auto()
    PREPROCESSING = auto()  # how a picture becomes the network's input
    TASKS = auto()  # which classes each task brings
    NETWORK = auto()
    ARCHITECTURE = auto()  # what a model's name and weights imply
    METHOD = auto()
    CLASSIFIERS = auto()
    TRAINING = auto()
    CALIBRATION = auto()  # of the confidence, after all scoring
    METRICS = auto()  # the user's own, which change no other figure
    HISTORY = auto()  # the runs that an extension goes on from


ROLES = {
    KeyRole.OPERATION: (
        *("cache_dir", "checkpoint_seconds", "format_version", "keep_tasks", "logger", "loggers"),
        *("origin", "speed", "sweep"),
        *("dataset.download", "dataset.md5", "dataset.root", "dataset.url"),
        *("trainer.benchmark", "trainer.check_val_every_n_epoch", "trainer.detect_anomaly", "trainer.deterministic"),
        *("trainer.enable_model_summary", "trainer.enable_progress_bar", "trainer.limit_val_batches"),
        *("trainer.log_every_n_steps", "trainer.max_time", "trainer.num_sanity_val_steps", "trainer.profiler"),
        *("trainer.strategy", "trainer.val_check_interval"),
    ),
    KeyRole.HARDWARE: ("trainer.accelerator", "trainer.devices", "trainer.num_nodes"),
    KeyRole.PRECISION: ("trainer.precision", "feature_precision"),
    KeyRole.SEED: ("seed",),
    KeyRole.NAME: ("method.name",),
    KeyRole.FILE_FORMAT: ("dataset.format",),
    KeyRole.LAYOUT: ("dataset.layout", "dataset.skip_unplaced"),
    KeyRole.READING: (
        *("dataset.benchmark", "dataset.layout_version", "dataset.near_copies", "dataset.new_classes"),
        *("dataset.tables", "dataset.domain_column", "dataset.domains", "dataset.named_classes"),
    ),
    KeyRole.DECODING: ("dataset.background", "dataset.grey_range", "dataset.jpeg_draft"),
    KeyRole.PREPROCESSING: (
        *("dataset.image_size", "dataset.usual_size", "dataset.fixed_size", "dataset.crop_fraction"),
        *("dataset.grey", "dataset.resize", "dataset.enlarge", "dataset.mean", "dataset.std"),
    ),
    KeyRole.TASKS: ("dataset.name", "split.base", "split.increment", "split.max_tasks", "split.order"),
    KeyRole.NETWORK: ("backbone", "head"),
    KeyRole.ARCHITECTURE: ("backbone.hf_architecture",),
    KeyRole.METHOD: ("method", "headline", "experiment", "class_order", "text.use"),
    KeyRole.CLASSIFIERS: ("classifiers",),
    KeyRole.TRAINING: (
        *("callbacks", "confidence", "dataset", "memory", "protocol", "split", "text", "train", "trainer"),
    ),
    KeyRole.CALIBRATION: ("confidence.calibration", "confidence.kept_features"),
    KeyRole.METRICS: ("metrics",),
    KeyRole.HISTORY: ("inherited",),
}
_ROLE_OF = {key: role for role, keys in ROLES.items() for key in keys}

_FINGERPRINTED = {KeyRole.LAYOUT, KeyRole.READING, KeyRole.DECODING}
# What is rebuilt to predict, and so must be as the checkpoint has it.
IN_THE_NETWORK = {KeyRole.NETWORK, KeyRole.ARCHITECTURE, KeyRole.PREPROCESSING}
FREE_TO_RESUME = {KeyRole.OPERATION, KeyRole.HARDWARE, KeyRole.FILE_FORMAT, KeyRole.LAYOUT}
FREE_TO_EXTEND = (
    set(KeyRole)
    - IN_THE_NETWORK
    - {KeyRole.DECODING, KeyRole.NAME, KeyRole.METHOD, KeyRole.CLASSIFIERS, KeyRole.HISTORY}
)
# A run that overrides only these is still its preset's published experiment.
WITHIN_A_PRESET = {
    KeyRole.OPERATION,
    KeyRole.HARDWARE,
    KeyRole.PRECISION,
    KeyRole.SEED,
    KeyRole.FILE_FORMAT,
    KeyRole.CLASSIFIERS,
    KeyRole.METRICS,
}
# Two jobs of a sweep are the same if they agree in these.
IN_A_JOB = (
    set(KeyRole) - _FINGERPRINTED - {KeyRole.OPERATION, KeyRole.HARDWARE, KeyRole.FILE_FORMAT, KeyRole.CALIBRATION}
)
# Runs share a report's row if they agree in these. The table's title and the row's name cover the rest.
IN_A_ROW = IN_A_JOB - {
    KeyRole.SEED,
    KeyRole.NAME,
    KeyRole.TASKS,
    KeyRole.ARCHITECTURE,
    KeyRole.METRICS,
    KeyRole.HISTORY,
}
IN_A_FIRST_TASK = set(KeyRole) - _FINGERPRINTED - {KeyRole.OPERATION}

# The sections that a checkpoint records, so that its training goes on only as it began.
STAMPED_SECTIONS = {"seed", "split", "protocol", "memory", "train"}
# No logger gets these sections. The first two may hold a password, and the others are long.
UNLOGGED_SECTIONS = ("loggers", "callbacks", "origin", "inherited")
# The keys of `dataset` that describe one folder's files, and say nothing of another's.
OF_THE_FILES = (
    *("layout", "classes", "skip_unreadable", "skip_unplaced", "tables", "image_column", "label_column"),
    *("domain_column", "domains"),
)
# A run may choose these itself, to suit its learning rate and optimiser.
RATE_FACTORS = ("train.head_rate", "train.backbone_rate")


def role_of(key: str) -> KeyRole:
    """The role of a dotted key, or else of the nearest section above it. An unknown key counts everywhere."""
    while key and key not in _ROLE_OF:
        key = key.rpartition(".")[0]
    return _ROLE_OF.get(key, KeyRole.METHOD)


def with_roles(flat: Mapping[str, Any], roles: Collection[KeyRole]) -> dict[str, Any]:
    """Those of the dotted settings that have one of the roles."""
    return {key: value for key, value in flat.items() if role_of(key) in roles}


def dataset_keys(*roles: KeyRole) -> list[str]:
    """The keys with those roles, by their names within `dataset`."""
    return [key.removeprefix("dataset.") for role in roles for key in ROLES[role] if key.startswith("dataset.")]
