"""Every setting behind a published figure, against literals that were copied from the references' configurations.

Each YAML file here has `cases`: a command, and the whole `protocol` that it must resolve to. A key that a case leaves
out, or sets to null, must be off. Its other entries only hold anchors, under comments that name the source's files.
"""

from dataclasses import asdict
from pathlib import Path

import pytest
import yaml

from cil_lightning.config.files import CONF
from cil_lightning.config.keys import flatten
from cil_lightning.job.checks import with_implied
from cil_lightning.learner.build import build_plugins, options_as_read
from cil_lightning.optim.schedule import Schedule
from tests.support import settings_of

CASES = {
    command: literals
    for file in sorted(Path(__file__).parent.glob("*.yaml"))
    for command, literals in yaml.safe_load(file.read_text(encoding="utf-8"))["cases"].items()
}
BACKBONE = {"kind", "name", "last_relu", "two_cils_layers", "projection_shortcuts", "widths", "glorot"}


def schedule(settings, task):
    """Without what its optimiser or its kind of schedule does not read."""
    own = Schedule.of_task(settings.train, task)
    values = asdict(own) | {"drops": own.milestones}
    unread = ["paper_epochs", "eps" if values["optimizer"] == "sgd" else "momentum"]
    unread += ["scheduler_interval"] * (not values["scheduler"])
    unread += ["drops", "drop_factor"] * bool(values["cosine"] or not values["drops"])
    unread += ["decay_biases"] * (not settings.train.weight_decay and not settings.train.first.weight_decay)
    unread += ["epoch_steps"] + ["epochs"] * bool(settings.train.steps)
    return {key: value for key, value in values.items() if key not in unread}


def training(settings):
    """What holds for every task, beside its schedule."""
    clip = "clip" if settings.trainer.gradient_clip_algorithm == "norm" else "clip_value"
    return settings.train.model_dump(include={"steps", "carry_state"}) | {clip: settings.trainer.gradient_clip_val}


def scenario(settings):
    """The keys of `protocol`, put so that the usual scenario has them all off."""
    values = settings.protocol.model_dump()
    values["task_free"] = not values.pop("boundaries")
    values["anytime_tests"] *= values["single_pass"]
    return values


def split(settings):
    unread = set() if settings.split.kind in ("classes", "shared") else {"increment"}
    return settings.split.model_dump(exclude_defaults=True, exclude=unread)


def protocol(settings):
    """All that shapes what a run learns and how it is scored. `first` has only what differs from `train`."""
    settings, _ = with_implied(settings, build_plugins(settings), classes=100)
    options, dataset = options_as_read(settings), settings.dataset
    first, later = schedule(settings, 0), schedule(settings, 1)
    return flatten(
        {
            "train": later | training(settings),
            "first": {key: value or "off" for key, value in first.items() if value != later.get(key, False)},
            "plugins": sorted(settings.method.plugins),
            **options["method"]["plugins"],
            "headline": settings.headline,
            "classifier": options["classifiers"][settings.headline],
            "backbone": settings.backbone.model_dump(include=BACKBONE),
            "head": settings.head.model_dump() | options["head"],
            "memory": settings.memory.model_dump() if settings.memory.quota(1) else None,
            "split": split(settings),
            "protocol": scenario(settings),
            "data": dataset.model_dump(include={"name", "mean", "std", "crop_fraction", "resize", "grey"}),
            "enlarge": dataset.enlarge != "torch" and dataset.enlarge,
            "templates": settings.may_have_text_side and settings.text.templates,
            "size": dataset.network_size,
            "augment": dataset.augment.model_dump(),
        }
    )


def switched_on(values):
    return {key: list(value) if isinstance(value, tuple) else value for key, value in values.items() if value}


@pytest.mark.parametrize("command", CASES)
@pytest.mark.usefixtures("empty_hub")
def test_a_command_has_its_sources_settings(command):
    assert switched_on(protocol(settings_of(*command.split()))) == switched_on(CASES[command])


def test_every_published_figure_has_a_case():
    wanted = set()
    for file in (CONF / "experiment").glob("*.yaml"):
        preset = yaml.safe_load(file.read_text(encoding="utf-8")).get("preset", {})
        tables = {"": preset} | {f" memory.size={size}": one for size, one in preset.get("by_memory", {}).items()}
        for memory, table in tables.items():
            for variant in table.get("published", ()):
                method, _, without = variant.partition(" without ")
                ablation = f" method.without=[{without.replace(' and ', ',')}]" * bool(without)
                wanted.add(f"experiment={file.stem} method={method}{ablation}{memory}")
    assert sorted(wanted - set(CASES)) == []
