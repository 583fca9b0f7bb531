"""From format 2 to format 3."""

import json
import shlex
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from functools import cache, partial
from pathlib import Path

import yaml

from cil_lightning.common.errors import UserError
from cil_lightning.config.keys import flatten, unflatten, value_at, without_secret
from cil_lightning.metrics.continual import backward_transfer, mean
from cil_lightning.store.migrations.filling import Content, Neighbours, built_in, datasets, fill, filled
from cil_lightning.store.mismatch import refuse_other_results

BENCHMARKS = (
    *("cars", "cifar10", "cifar100", "cub200", "digits", "group_imagenet", "imagenet1000", "imagenet_a"),
    *("imagenet_r", "imagenet_subset", "omnibenchmark", "tinyimagenet", "vtab"),
)
# The keys that format 3 added, with the values under which a run behaves as it did without them.
DATASET_KEYS = {"background": "white", "jpeg_draft": False, "tables": None, "near_copies": True, "new_classes": []}
DATASET_KEYS |= {"domain_column": None, "domains": None, "named_classes": []}
# Unlike the other keys of a data set, checkpoints record these.
IMAGE_KEYS = {"augment.reflect": False, "grey": False, "enlarge": "torch"}
BACKBONE_KEYS = {"backbone.projection_shortcuts": False, "backbone.revision": None, "backbone.weights_prefix": None}
BACKBONE_KEYS |= {"backbone.widths": None, "backbone.glorot": False}
SPLIT_KEYS = {"split.kind": "classes", "split.tasks": None, "split.separate_outputs": False, "split.fixed_shots": False}
SPLIT_KEYS |= {"split.lists": None, "split.imbalance": None, "split.tail": "ordered"}
PROTOCOL = {"protocol": {"task_labels": False, "single_pass": False, "boundaries": True, "anytime_tests": 20}}
FEATURES: Content = {"text": {"use": False, "templates": None, "classes": None}, "feature_precision": "float32"}
SCHEDULER_KEYS = {"train.scheduler": None, "train.scheduler_interval": "epoch"}
TRAIN_KEYS: Content = {"train.head_rate": 1.0, "train.backbone_rate": 1.0, "train.first.cosine": None}
TRAIN_KEYS |= {"train.steps": None, "train.carry_state": False, **SCHEDULER_KEYS}
FIRST_TASK_KEYS: Content = {"train.backbone_rate": 1.0, "train.epoch_steps": None, "train.cosine_epochs": None}
FIRST_TASK_KEYS |= SCHEDULER_KEYS
OTHER_KEYS = {"speed.capture_distributed": False, "origin.adapt": False, "origin.published.differences": []}
OTHER_KEYS |= {"keep_tasks": False, "metrics": {}, **PROTOCOL, **FEATURES}
# results.json of format 2 lacks the last eleven, and that of format 1 three more.
NULLABLE_CURVES = (
    *("top5_accuracy", "mean_class_accuracy", "old_accuracy", "new_accuracy", "harmonic_accuracy"),
    *("task_aware_accuracy", "task_aware_forgetting", "calibration_error"),
    *("future_accuracy", "forward_transfer", "class_forgetting", "anytime_accuracy", "base_accuracy", "novel_accuracy"),
    *("base_novel_accuracy", "accuracy_drop", "many_shot_accuracy", "medium_shot_accuracy", "few_shot_accuracy"),
)
UNCOUNTED: Content = {"flops": None, "anytime": []}
FIRST_REVISION = "revision 1"


def config(content: Content, file: Path, neighbours: Neighbours) -> None:
    fill(content, OTHER_KEYS)
    _complete_settings(content)
    for dataset in datasets(content):
        fill(dataset, DATASET_KEYS | {"benchmark": dataset.get("name") in BENCHMARKS})


def results(content: Content, file: Path, neighbours: Neighbours) -> None:
    plugins = value_at(neighbours("config.yaml"), "method.plugins")
    joint = content.get("method") == "joint" if plugins is None else "joint" in built_in(plugins)
    fill(content, {"reads_old_data": joint, "edited": False, "scored_on": "test", "pretrained": False})
    fill(content, {"scenario": None, "scenario_metrics": [], "task_names": [""] * len(content.get("task_sizes", ()))})
    _complete_measured(content)
    # Format 1 counted the statistics of the classifiers that were only scored beside a head.
    if content.get("headline") in ("head", "head_uncorrected") and (stored := content.get("stored")):
        stored |= {"bytes": stored["bytes"] - stored.get("statistics_bytes", 0), "statistics_bytes": 0}
        stored["statistics_numbers"] = 0


def provenance(content: Content, file: Path, neighbours: Neighbours) -> None:
    stored = neighbours("config.yaml")
    plugins = value_at(stored, "method.plugins") or {}
    fill(
        content,
        {"assignment": None, "results_mark": None, "test_fingerprints": [], "test_checksums": [], "revisited": []},
    )
    words: list[str] = []
    for session in (*content.get("resumed", ()), content):
        with suppress(ValueError, KeyError):
            session["command"] = shlex.join(map(without_secret, words := shlex.split(session["command"])))
        fill(session, {"precision": None, "plugin_code": {}, "part_code": {}})
        for name, options in plugins.items():
            session["plugin_code"][name] = _code(name, options, session["plugin_code"].get(name))
    named = [word.removeprefix("extend=").strip("'") for word in words if word.startswith("extend=")]
    if stored.get("inherited") and "parent" not in content:  # Format 1 names a parent only in its command.
        content["parent"] = {"run_id": None, "settings": {"folder": named[0] if named else content.get("run_id")}}
    if parent := content.setdefault("parent", None):
        fill(parent, {"places": [str(Path(folder).absolute()) for folder in named]})
        parent["settings"] = filled(parent["settings"], _complete_parent)


def checkpoint(content: Content, file: Path, neighbours: Neighbours) -> None:
    """Its model.pt also holds what learning.pt now does, and leaves its settings to config.yaml."""
    stored = neighbours("config.yaml")
    for key in content.keys() & {"network_settings", "training_settings"}:
        content[key] = filled(content[key], _complete_settings)
    if content.get("training_settings"):
        content["training_settings"] |= flatten(PROTOCOL)
    fill(content, {"carried": {}, "training.carried": {}, "training.groups": [], "training.step_flops": None})
    fill(content, {"training.tally": UNCOUNTED})
    if "signature" in content:
        content["signature"] = filled(content["signature"], partial(_complete_signature, stored))
        fill(content, {"tally": UNCOUNTED})
    if scaler := value_at(content, "training.scaler"):
        scaler.setdefault("steps", 0)
    for attributes, is_ours in _attributes_in(content, stored):
        # It does not say whether a CPU wrote it, and only built-in parts are sure to declare what stays on the host.
        attributes["from_cpu"] = is_ours and not attributes["on_device"]
    if "learner" in content:
        _complete_model(content, file, stored, neighbours)


def _complete_model(content: Content, file: Path, stored: Content, neighbours: Neighbours) -> None:
    if not stored or file.name != "model.pt":
        raise UserError(f"{file} has an earlier format, which predicts only as model.pt beside its config.yaml.")
    _complete_measured(measured := json.loads(content["measured"]))
    refuse_other_results(file, results := neighbours("results.json"), "other_seconds", measured["other_seconds"])
    tasks, history = len(measured["test_counts"]), stored.get("inherited", [])
    # An extension started from a copy of its parent's file, unless it only edited the classes.
    copied = bool(history and history[-1]["task_sizes"]) and tasks == sum(len(one["task_sizes"]) for one in history)
    record = neighbours("provenance.json")
    if copied and value_at(record, "parent.run_id") in (content["run_id"], None):
        content |= {"run_id": record.get("run_id", content["run_id"]), "training_settings": {}}
    settings = deepcopy(stored)
    settings["format_version"] = 3
    for section, values in unflatten(content["network_settings"]).items():
        settings[section] |= values
    plugins = settings["method"]["plugins"]
    settings["method"]["plugins"] = {name: plugins.get(name, {}) for name in content["learner"]["plugins"]}
    finished = tasks == len(content["task_sizes"]) and not copied and results.get("status", "finished") == "finished"
    content |= {"settings": settings, "tasks_done": tasks, "finished": finished}
    content |= {"warnings": measured["warnings"], "measured": json.dumps(measured)}
    fill(content["learner"], {"records": {}, "records.calibrations": {}, "revisits": [[]] * tasks})


def _complete_measured(measured: Content) -> None:
    tasks = len(measured.get("test_counts", ()))
    fill(measured, {"missing": None, "confidence": None, "warnings": [], "other_seconds": []})
    costs = ("trainable_parameters", "training_flops", "inference_flops", "peak_bytes")
    fill(measured, {key: [None] * tasks for key in costs} | {"logged": {}, "anytime": []})
    for scores in measured.get("classifiers", {}).values():
        matrix = scores["accuracy_matrix"]
        fill(scores, {key: [None] * tasks for key in NULLABLE_CURVES} | {"last_accuracy_interval": None})
        fill(scores, {"task_aware_matrix": [[None] * len(row) for row in matrix]})
        fill(scores, {"task_mean_accuracy": [mean(row) for row in matrix], "class_matrix": [], "metrics": {}})
        fill(scores, {"backward_transfer": [backward_transfer(matrix[: task + 1]) for task in range(len(matrix))]})


def _complete_settings(settings: Content) -> None:
    """A run stored only the options that were written, and left the others to that release's code."""
    fill(settings, BACKBONE_KEYS | SPLIT_KEYS | TRAIN_KEYS)
    for dataset in datasets(settings):
        fill(dataset, IMAGE_KEYS)
    for name, options in built_in(value_at(settings, "method.plugins")).items():
        _complete_options(options, _parts()["plugins"].get(name, {}))
    for name, options in built_in(settings.get("classifiers")).items():
        _complete_options(options, _parts()["classifiers"].get(options.get("kind", name), {}))
    if head := settings.get("head"):
        _complete_options(head, _parts()["heads"].get(head.get("kind"), {}))
    if precision := {"32": "32-true", "bf16": "bf16-mixed", "16": "16-mixed"}.get(
        str(value_at(settings, "trainer.precision"))
    ):
        settings["trainer"]["precision"] = precision


def _complete_options(options: Content, defaults: Content) -> None:
    fill(options, defaults)
    options |= {name: 1 for name, value in defaults.items() if options[name] is True and type(value) in (int, float)}


def _complete_signature(stored: Content, signature: Content) -> None:
    ours = built_in(value_at(stored, "method.plugins"))
    plugins = {name: options for name, options in signature["method"]["plugins"].items() if name in ours}
    _complete_settings(
        {key: signature[key] for key in ("backbone", "dataset", "head")} | {"method": {"plugins": plugins}}
    )
    fill(signature, FIRST_TASK_KEYS)


def _complete_parent(settings: Content) -> None:
    _complete_settings(settings)
    fill(settings, PROTOCOL | FEATURES if "split" in settings else {})
    for name, options in (value_at(settings, "method.plugins") or {}).items():
        recorded = options.get("(code)")
        options["(code)"] = _code(name, options, None if recorded == "unrecorded" else recorded)
    if isinstance(settings.get("parent"), dict):
        _complete_parent(settings["parent"])


def _code(name: str, options: Content, digest: str | None) -> str:
    """What identifies a plugin's code today. Format 1 recorded no digest, and format 2 one of a module's text."""
    if "_target_" in options:
        return digest or "unknown"
    return FIRST_REVISION if digest is None or digest == _parts()["digests"].get(name) else digest


def _attributes_in(content: Content, stored: Content) -> Iterator[tuple[Content, bool]]:
    """The record of each part's plain attributes, and whether that part is built in."""
    state, ours = content.get("learner", content), built_in(value_at(stored, "method.plugins"))
    for plugins in state["plugins"] if isinstance(state["plugins"], list) else [state["plugins"]]:
        yield from ((plugin["attributes"], name in ours) for name, plugin in plugins.items())
    for name, attributes in state.get("classifier_attributes", {}).items():
        yield attributes, name in built_in(stored.get("classifiers"))


@cache
def _parts() -> Content:
    return yaml.safe_load(Path(__file__).with_name("v2_parts.yaml").read_text(encoding="utf-8"))
