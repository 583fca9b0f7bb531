"""Brings what any release stored to the present format."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import pydantic

from cil_lightning.config import settings

CONFIG_VERSION, CHECKPOINT_VERSION = 3, 3
RELEASED_BENCHMARKS = (
    *("cars", "cifar10", "cifar100", "cub200", "digits", "group_imagenet", "imagenet1000", "imagenet_a"),
    *("imagenet_r", "imagenet_subset", "omnibenchmark", "tinyimagenet", "vtab"),
)


def _defaults(section: type[pydantic.BaseModel]) -> dict[str, Any]:
    return {name: field.default for name, field in section.model_fields.items() if not field.is_required()}


# The keys that some release lacked, with the values under which its runs behave as they did.
LATER_KEYS = {
    "backbone": _defaults(settings.Backbone),
    "head": _defaults(settings.HeadSettings),
    "split": _defaults(settings.Split),
    "train": _defaults(settings.Train),
    "train.first": _defaults(settings.FirstTaskSettings),
    "trainer": _defaults(settings.Trainer),
}
LATER_FLAT = {f"{section}.{name}": value for section, keys in LATER_KEYS.items() for name, value in keys.items()}
# The same for the plugins' options, which a configuration holds only as far as they were written.
LATER_OPTIONS: dict[str, dict[str, Any]] = {
    "bias_correction": {
        "choice": "first",
        "optimizer": "adam",
        "weight_decay": 0,
        "keep": False,
        "softmax_twice": False,
    },
    "fisher_penalty": {"least_sum": 0},
    "least_squares_drift": {"shrinkage": 0},
    "resampling": {"strategy": "all"},
    "slow_learner": {"reset_norm": False},
    "weight_aligning": {"in_place": False},
}


def with_later_options(config: dict[str, Any]) -> dict[str, Any]:
    """So that a run which leaves one out compares as equal to a run which writes that value."""
    if not (isinstance(method := config.get("method"), dict) and isinstance(method.get("plugins"), dict)):
        return config
    plugins = {
        name: LATER_OPTIONS.get(name, {}) | own if isinstance(own, dict) and settings.TARGET not in own else own
        for name, own in method["plugins"].items()
    }
    return config | {"method": method | {"plugins": plugins}}


def upgrade(config: dict[str, Any]) -> dict[str, Any]:
    """Of config.yaml."""
    earlier = config["inherited"] if isinstance(config.get("inherited"), list) else []
    for owner in (config, *earlier):
        if isinstance(owner, dict) and isinstance(dataset := owner.get("dataset"), dict):
            if config["format_version"] < 2:
                dataset |= {"grey_range": "full", "layout": "auto", "skip_unplaced": False, "layout_version": 1}
            dataset.setdefault("benchmark", dataset.get("name") in RELEASED_BENCHMARKS)
    for section, keys in LATER_KEYS.items():
        outer, _, name = section.rpartition(".")
        owner = config.get(outer) if outer else config
        if isinstance(owner, dict) and isinstance(owner.get(name), dict):
            owner[name] = deepcopy(keys) | owner[name]
    return config | {"format_version": CONFIG_VERSION}


def upgrade_flat(stored: Mapping[str, Any], like: Mapping[str, Any]) -> dict[str, Any]:
    """Of the dotted settings that a checkpoint or a provenance records, to be compared with `like`."""
    return {key: value for key, value in LATER_FLAT.items() if key in like} | dict(stored)


def upgrade_checkpoint(content: dict[str, Any]) -> dict[str, Any]:
    """Of model.pt, progress.pt or first_task.pt. Before format 3, model.pt holds what learning.pt now does too."""
    if content["format_version"] < 3 and "measured" in content:
        measured = content["measured"]
        content |= {"tasks_done": len(measured["test_counts"]), "warnings": measured.get("warnings", [])}
    return content if content["format_version"] >= 2 else _from_format_1(content)


def _from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    """It has no probes, and model.pt's lacks `task_sizes`."""
    state = content.get("learner", content)
    if (factors := state.get("network", {}).pop("correction.rescue", None)) is not None:
        if "learner" in content:
            if len(factors):
                state["network"]["correction.steps.il2m.factors"] = factors
        elif content.get("task") and "il2m" in content["plugins"][0]:
            # Within a task they are not fitted yet: one for each old class.
            old_classes = content["plugins"][0]["il2m"]["tensors"]["first_logits"]
            state["network"]["correction.steps.il2m.factors"] = old_classes.new_ones(len(old_classes))
    if "learner" in content:
        memory = state["memory"]["_extra_state"]
        memory |= {"ids": memory["labels"].new_full(memory["labels"].shape, -1), "values": {}}
        state |= {"images_seen": 0, "classifier_attributes": {}}
    return content
