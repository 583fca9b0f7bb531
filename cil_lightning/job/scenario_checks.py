"""Holds a method's parts against what the stream and the protocol demand. A part that has not opted in is refused."""

from collections.abc import Iterator, Mapping

from cil_lightning.common.errors import UserError, shortlist
from cil_lightning.config.settings import Settings
from cil_lightning.config.traits import Trait
from cil_lightning.core.part import Part
from cil_lightning.learner.build import build_classifiers, build_plugins, selection_factory, takes_steps
from cil_lightning.metrics.table import METRICS
from cil_lightning.scenarios.description import classes_return, metrics_of
from cil_lightning.scenarios.scenario import Scenario

# What a scenario does, by the attribute with which a part accepts that, and the services that it rules out.
DEMANDS: dict[str, tuple[str, set[Trait]]] = {
    "takes_known_classes": ("classes come again in later tasks", set()),
    "online": ("a single pass shows each image once", {Trait.PROTOTYPES, Trait.OLD_DATA}),
    "task_free": ("a task-free stream tells of no boundary", {Trait.MEMORY}),
}


def refuse_absent_objective(settings: Settings, scenario: Scenario) -> None:
    objective = settings.sweep.objective
    if objective in METRICS and METRICS[objective].optional and objective not in metrics_of(scenario, settings):
        raise UserError(f"sweep.objective={objective} is no metric of this scenario. See docs/scenarios.md#metrics.")


def refuse_unsuited_parts(settings: Settings, scenario: Scenario) -> None:
    protocol = settings.protocol
    applies = (classes_return(scenario, settings), protocol.single_pass, not protocol.boundaries)
    for attribute in (one for one, holds in zip(DEMANDS, applies, strict=True) if holds):
        if unable := list(unsuited_parts(settings, attribute)):
            own = f" A part of your own that can, says so by `{attribute} = True`." * bool(settings.learner_targets)
            raise UserError(
                f"Here {DEMANDS[attribute][0]}. method={settings.method.name} cannot learn under that, because of its "
                f"{shortlist(unable)}. docs/reference/scenarios.md lists the methods that can.{own}"
            )


def unsuited_parts(settings: Settings, attribute: str) -> Iterator[str]:
    plugins, classifiers = build_plugins(settings), build_classifiers(settings)
    if attribute == "online" and not takes_steps(settings):  # Its one pass is the one that gives the features.
        classifiers = {name: one for name, one in classifiers.items() if not one.refits}
    parts: dict[str, Mapping[str, Part]] = {"plugin": plugins, "classifier": classifiers}
    for kind, named in parts.items():
        for name, part in named.items():
            if not getattr(part, attribute) or DEMANDS[attribute][1] & set(part.needs):
                yield f"{kind} {name}"
    if attribute == "online" and not selection_factory(settings).build().online:
        yield "memory.selection"
