"""What a run is about to do, in words: before it trains, and in full for `dry_run`."""

from itertools import accumulate

import numpy as np
import yaml
from pydantic_core import to_jsonable_python

from cil_lightning.common.errors import some
from cil_lightning.common.text import visible
from cil_lightning.config.settings import Settings
from cil_lightning.data.images import Images
from cil_lightning.learner.build import plugin_recipes
from cil_lightning.scenarios.scenario import Curriculum

MOST_CLASSES_SHOWN = 100
SHOWN = ("method", "backbone", "head", "memory", "train", "classifiers", "headline", "confidence")


def data_lines(curriculum: Curriculum, every_class: bool = False) -> list[str]:
    names = curriculum.class_names
    scored = curriculum.scored["label"][curriculum.at_hand | curriculum.scored["has_features"]]
    train, test = (np.bincount(one, minlength=len(names)) for one in (Images.joined(curriculum.train).labels, scored))
    counted = [f"{name} ({train[label]}+{test[label]})" for label, name in enumerate(names)]
    shown = some(counted, len(names) if every_class else MOST_CLASSES_SHOWN)
    return [
        *curriculum.overview,
        f"  {len(names)} classes (training+scored images): {shown}",
        *map(visible, curriculum.notices),
        *(f"Warning: {message}" for message in curriculum.warnings.values()),
    ]


def dry_run_text(settings: Settings, curriculum: Curriculum) -> str:
    lines, sizes = [*data_lines(curriculum, every_class=True), ""], curriculum.task_sizes
    for task, (size, end) in enumerate(zip(sizes, accumulate(sizes), strict=True)):
        counts = f"{len(curriculum.train[task]):,} training and {len(curriculum.test[task]):,} scored images"
        more = [f"more of {name}" for name in curriculum.revisited if task == settings.inherited_tasks]
        names = curriculum.class_names[end - size : end] + more
        lines.append(f"Task {task + 1}, {counts}: {some(names, len(names))}")
    values = settings.plain()
    for name, recipe in plugin_recipes(settings).items():
        values["method"]["plugins"][name] |= to_jsonable_python(recipe.options, fallback=repr)
    method = {key: values[key] for key in SHOWN}
    text = yaml.safe_dump(method, sort_keys=False, allow_unicode=True, default_flow_style=None, width=120)
    return "\n".join([*lines, "", text, "This was a dry run: nothing was trained, and no run folder was made."])
