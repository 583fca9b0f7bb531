"""From format 1 to format 2."""

import json
from functools import partial
from pathlib import Path

from cil_lightning.config.keys import value_at
from cil_lightning.store.migrations.filling import Content, Neighbours, built_in, datasets, fill, filled

# The keys that format 2 added, with the values under which a run behaves as it did without them.
DATASET_KEYS = {"grey_range": "full", "layout": "auto", "skip_unplaced": False, "layout_version": 1}
FIRST_TASK_KEYS = {
    "backbone.weights": None,
    "backbone.weights_digest": None,
    "backbone.hf_architecture": None,
    "head.kind": "linear",
    "train.drop_factor": 0.1,
    "train.warmup": 0.0,
    "trainer.accumulate_grad_batches": 1,
    "trainer.fast_dev_run": False,
    "trainer.overfit_batches": 0,
    "trainer.min_epochs": None,
}
OTHER_KEYS = {
    "split.first_shots": None,
    "train.first.batch_size": None,
    "trainer.max_time": None,
    "trainer.check_val_every_n_epoch": None,
    "trainer.val_check_interval": None,
    "trainer.limit_val_batches": None,
    "trainer.num_sanity_val_steps": 0,
    "trainer.detect_anomaly": False,
    "trainer.enable_model_summary": False,
    "sweep.seeds": None,
    "confidence": {"calibration": "none", "held_out": 0.1, "kept_features": 25_000},
    "callbacks": {},
    "loggers": {},
}
IL2M_FACTORS = "correction.steps.il2m.factors"


def config(content: Content, file: Path, neighbours: Neighbours) -> None:
    fill(content, FIRST_TASK_KEYS | OTHER_KEYS)
    for dataset in datasets(content):
        dataset |= DATASET_KEYS
    for inherited in content.get("inherited", ()):
        fill(inherited, {"test_checksums": [], "revisited": [], "renamed": {}})
    fill(built_in(value_at(content, "method.plugins")), {"frozen_backbone.train_head": False})


def checkpoint(content: Content, file: Path, neighbours: Neighbours) -> None:
    """It recorded no probes, and nothing of the run that it belongs to."""
    state = content.get("learner", content)
    fill(state, {"architecture": {}, "probes": {}})
    _move_rectification(content, state)
    if "signature" in content:
        content["signature"] = filled(content["signature"], partial(fill, values=FIRST_TASK_KEYS))
        return
    fill(content, {"callbacks": {}, "training.scaler": {}, "network_settings": {}, "training_settings": {}})
    fill(content, {"run_id": neighbours("provenance.json").get("run_id")})
    if "learner" in content:
        memory, measured = state["memory"]["_extra_state"], content["measured"]
        memory |= {"ids": memory["labels"].new_full(memory["labels"].shape, -1), "values": {}}
        state |= {"images_seen": 0, "classifier_attributes": {}}
        sizes = _task_sizes(neighbours("results.json"), len(content["class_names"]), len(measured["test_counts"]))
        content |= {"task_sizes": sizes, "measured": json.dumps(measured)}


def _move_rectification(content: Content, state: Content) -> None:
    """IL2M's factors were a buffer of every network, and are now a step of that method's correction."""
    if (factors := state.get("network", {}).pop("correction.rescue", None)) is None:
        return
    if "learner" in content:
        if len(factors):
            state["network"][IL2M_FACTORS] = factors
    elif content.get("task") and "il2m" in content["plugins"][0]:
        # Within a task they are not fitted yet: one for each old class.
        old_classes = content["plugins"][0]["il2m"]["tensors"]["first_logits"]
        state["network"][IL2M_FACTORS] = old_classes.new_ones(len(old_classes))


def _task_sizes(results: Content, classes: int, tasks: int) -> list[int]:
    """Without results.json any sizes will do, as no network of this format depends on more than their number."""
    sizes = results.get("task_sizes", [])
    sound = isinstance(sizes, list) and all(type(size) is int and size > 0 for size in sizes)
    if sound and len(sizes) >= tasks and sum(sizes[:tasks]) == classes:
        return sizes
    return [classes // tasks + (task < classes % tasks) for task in range(tasks)]
