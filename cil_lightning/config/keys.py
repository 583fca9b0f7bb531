"""Dotted keys of a configuration, and which of them make an experiment."""

from collections.abc import Iterable, Mapping
from typing import Any

from cil_lightning.common.errors import UserError

# Where and how a run is carried out. These never change what it learns.
OPERATIONAL = (
    "cache_dir",
    "checkpoint_seconds",
    "dataset.download",
    "dataset.md5",
    "dataset.root",
    "dataset.url",
    "format_version",
    "logger",
    "loggers",
    "origin",
    "speed",
    "sweep",
    "trainer.benchmark",
    "trainer.check_val_every_n_epoch",
    "trainer.detect_anomaly",
    "trainer.deterministic",
    "trainer.enable_model_summary",
    "trainer.enable_progress_bar",
    "trainer.limit_val_batches",
    "trainer.log_every_n_steps",
    "trainer.max_time",
    "trainer.num_sanity_val_steps",
    "trainer.profiler",
    "trainer.strategy",
    "trainer.val_check_interval",
)
# Of `dataset`: how a file becomes pixels.
DECODING = ("background", "grey_range", "jpeg_draft")
# These act only through which pixels are read, which a run's fingerprints cover.
READING = (
    *(f"dataset.{key}" for key in DECODING),
    "dataset.benchmark",
    "dataset.layout",
    "dataset.layout_version",
    "dataset.near_copies",
    "dataset.new_classes",
    "dataset.skip_unplaced",
    "dataset.tables",
)
# Of `dataset`: how a picture becomes the network's input.
PREPROCESSING = ("image_size", "usual_size", "fixed_size", "crop_fraction", "resize", "mean", "std")
# A run may choose these itself, to suit the rate and the optimiser.
RATE_FACTORS = ("train.head_rate", "train.backbone_rate")
HARDWARE = ("trainer.accelerator", "trainer.devices", "trainer.num_nodes")


def flatten(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in values.items():
        if isinstance(value, Mapping) and value:
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def under(key: str, sections: Iterable[str]) -> bool:
    return f"{key}.".startswith(tuple(f"{section}." for section in sections))


def refuse_true_as_number(written: Mapping[str, Any], read: Mapping[str, Any]) -> None:
    """It would count as 1, which is seldom what "on" means."""
    values = flatten(read)
    for key, value in flatten(written).items():
        if value is True and type(values.get(key)) in (int, float):
            raise UserError(f"{key} takes a number, not true. Give the number.")


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """`key (old there, new here)` for each key of two flat mappings whose values differ."""
    return [
        f"{key} ({old.get(key, 'absent')} there, {new.get(key, 'absent')} here)"
        for key in sorted(old.keys() | new.keys())
        if old.get(key, "absent") != new.get(key, "absent")
    ]


def without_secret(override: str) -> str:
    """A report's page shows the command. Hydra asks for a value that is given as ???."""
    key, given, _ = override.partition("=")
    secret = given and under(key.lstrip("+"), ("loggers", "callbacks")) and not key.endswith("._target_")
    return f"{key}=???" if secret else override
