"""Run folders with results that a test chooses."""

import json
from pathlib import Path

import yaml


def write_run(name, last, method="wa", seed=0, config=None, **changes):
    scores = {"accuracy_matrix": [[90], [last, last]], "accuracy": [90, last], "forgetting": [None, 90 - last]}
    scores |= {"last_accuracy": last, "average_accuracy": (90 + last) / 2}
    content = {"format_version": 1, "status": "finished", "method": method, "dataset": "toy", "seed": seed}
    content |= {"class_order": [0, 1], "class_names": ["a", "b"], "task_sizes": [1, 1], "test_counts": [5, 5]}
    content |= {"train_seconds": [60, 30], "headline": "head", "classifiers": {"head": scores}} | changes
    (folder := Path("runs", name)).mkdir(parents=True)
    (folder / "results.json").write_text(json.dumps(content))
    if config:
        (folder / "config.yaml").write_text(yaml.safe_dump({"format_version": 1, "seed": seed, **config}))
    return folder
