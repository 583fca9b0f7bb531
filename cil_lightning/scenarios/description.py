"""What results.json says of a run's scenario, so that no report needs to know the kinds."""

import json
from typing import Any

from cil_lightning.common.text import counted, sizes_text
from cil_lightning.config.settings import TARGET, Settings
from cil_lightning.scenarios.scenario import Scenario
from cil_lightning.scenarios.splits import OFFERED, split_factory


def described(scenario: Scenario, settings: Settings) -> dict[str, Any]:
    return {
        "scenario": _title(scenario, settings),
        "scenario_metrics": metrics_of(scenario, settings),
        **{key: getattr(scenario, key) for key in ("class_order", "class_names", "task_sizes", "task_names")},
    }


def classes_return(scenario: Scenario, settings: Settings) -> bool:
    """A delivery's further images of known classes do not count."""
    return any(map(scenario.revisits, range(settings.inherited_tasks + 1, len(scenario.task_sizes))))


def _title(scenario: Scenario, settings: Settings) -> str | None:
    """The same under every seed and class order. None for plain class-incremental learning."""
    split, protocol = settings.split, settings.protocol
    traits = {
        "separate outputs": split.separate_outputs and split.kind != "classes",
        "listed shots" if split.lists else "fixed shots": split.lists or (split.fixed_shots and split.shots),
        f"{split.tail} tail to {split.imbalance or 1:g}": split.imbalance,
        "task given": protocol.task_labels,
        "online" if protocol.boundaries else "task-free": protocol.single_pass,
        f"{protocol.anytime_tests} anytime tests": protocol.single_pass,
    }
    words = [text for text, holds in traits.items() if holds]
    if split.kind == "classes":
        return ", ".join([f"{sizes_text(scenario.task_sizes)} classes", *words]) if words else None
    options = {key: value for key, value in split_factory(settings).options.items() if key != "tasks"}
    listed = [f"{key}={json.dumps(value, default=str)}" for key, value in options.items() if value is not None]
    listed = [one for one in listed if TARGET in split.options or not one.startswith(OFFERED)]
    tasks = len(scenario.task_sizes)
    kind = split.options.get(TARGET, split.kind) + f" ({', '.join(listed)})" * bool(listed)
    return ", ".join([f"{len(scenario.class_names)} classes in {counted(tasks, 'task')}", kind, *words])


def metrics_of(scenario: Scenario, settings: Settings) -> list[str]:
    split, own_tasks = settings.split, range(settings.inherited_tasks, len(scenario.task_sizes))
    groups = {
        ("task_mean_accuracy",): settings.protocol.task_labels,
        ("task_mean_accuracy", "future_accuracy", "forward_transfer"): any(map(scenario.upcoming, own_tasks)),
        ("class_forgetting",): classes_return(scenario, settings),
        ("base_accuracy", "novel_accuracy", "base_novel_accuracy", "accuracy_drop"): (
            (split.shots or split.lists) and not settings.inherited
        ),
        ("many_shot_accuracy", "medium_shot_accuracy", "few_shot_accuracy"): split.imbalance,
        ("anytime_accuracy",): settings.protocol.single_pass and settings.protocol.anytime_tests,
    }
    return list(dict.fromkeys(key for keys, applies in groups.items() if applies for key in keys))
