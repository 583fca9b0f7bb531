"""What a run is about to do, in words: before it trains, and in full for `dry_run`."""

from itertools import accumulate

import numpy as np
import yaml
from pydantic_core import to_jsonable_python

from cil_lightning.common.errors import shortlist
from cil_lightning.common.text import visible
from cil_lightning.config.settings import Settings
from cil_lightning.data.images import Images
from cil_lightning.learner.build import plugin_factories
from cil_lightning.scenarios.scenario import Scenario

MOST_CLASSES_SHOWN = 100
SHOWN = ("method", "backbone", "head", "protocol", "memory", "train", "classifiers", "headline", "confidence")


def data_lines(scenario: Scenario, every_class: bool = False) -> list[str]:
    names = scenario.class_names
    scored = scenario.scored["label"][scenario.at_hand | scenario.scored["has_features"]]
    train, test = (np.bincount(one, minlength=len(names)) for one in (Images.joined(scenario.train).labels, scored))
    counted = [f"{name} ({train[label]}+{test[label]})" for label, name in enumerate(names)]
    shown = shortlist(counted, len(names) if every_class else MOST_CLASSES_SHOWN)
    return [
        *scenario.overview,
        f"  {len(names)} classes (training+scored images): {shown}",
        *map(visible, scenario.notices),
        *(f"Warning: {message}" for message in scenario.warnings.values()),
    ]


def dry_run_text(settings: Settings, scenario: Scenario) -> str:
    lines, sizes = [*data_lines(scenario, every_class=True), ""], scenario.task_sizes
    for task, (size, end) in enumerate(zip(sizes, accumulate(sizes), strict=True)):
        counts = f"{len(scenario.train[task]):,} training and {len(scenario.test[task]):,} scored images"
        more = [f"more of {scenario.class_names[label]}" for label in scenario.revisits(task)]
        name = scenario.task_names[task]
        names = scenario.class_names[end - size : end] + more
        lines.append(f"Task {task + 1}{f' ({visible(name)})' * bool(name)}, {counts}: {shortlist(names, len(names))}")
    values = settings.plain()
    for name, factory in plugin_factories(settings).items():  # A user's plugins have defaults too.
        values["method"]["plugins"][name] |= to_jsonable_python(factory.options, fallback=repr)
    method = {key: values[key] for key in SHOWN}
    text = yaml.safe_dump(method, sort_keys=False, allow_unicode=True, default_flow_style=None, width=120)
    return "\n".join([*lines, "", text, "This was a dry run: nothing was trained, and no run folder was made."])
