"""Builds a run's parts from its settings. What ships here is a short name for what a user gives by `_target_`."""

from collections.abc import Callable, Collection, Iterable
from functools import partial
from typing import Any

import torch
from pydantic_core import to_jsonable_python

from cil_lightning.classifiers import CLASSIFIERS
from cil_lightning.common.seeds import seed_all
from cil_lightning.config.factories import Factory, factory
from cil_lightning.config.settings import TARGET, Options, Settings
from cil_lightning.config.traits import Trait
from cil_lightning.core.classifier import Classifier
from cil_lightning.core.plugin import Plugin, demands
from cil_lightning.learner.learner import Learner
from cil_lightning.memory.selection import SELECTIONS, Random, Selection
from cil_lightning.nets.head import HEADS, Head
from cil_lightning.nets.network import Network
from cil_lightning.ops.process_group import ProcessGroup
from cil_lightning.optim.schedule import Schedule
from cil_lightning.plugins import PLUGINS
from cil_lightning.scenarios.splits import split_factory


def plugin_factory(settings: Settings, name: str) -> Factory[Plugin]:
    written = settings.method.plugins[name]
    return factory(f"method.plugins.{name}", name, written, PLUGINS, Plugin, settings.origin.code_dirs)


def plugin_factories(settings: Settings, own_code: bool = True) -> dict[str, Factory[Plugin]]:
    """The plugins' factories, in the order in which they act. Without `own_code`, a user's are left out."""
    factories = {
        name: plugin_factory(settings, name)
        for name, written in settings.method.plugins.items()
        if own_code or TARGET not in written
    }
    # Plugins that add old images go first, so that those which balance them may be listed anywhere.
    return dict(sorted(factories.items(), key=lambda item: Trait.OLD_IMAGES not in item[1].kind.supplies))


def classifier_factory(settings: Settings, name: str) -> Factory[Classifier]:
    """An entry's name is its kind, unless `kind` says otherwise; so one run can score several settings of a kind."""
    written = dict(settings.classifiers[name])
    kind = name if TARGET in written else str(written.pop("kind", name))
    return factory(f"classifiers.{name}", kind, written, CLASSIFIERS, Classifier, settings.origin.code_dirs)


def head_factory(settings: Settings) -> Factory[Head]:
    head = settings.head
    return factory("head", head.kind, head.options, HEADS, Head, settings.origin.code_dirs, type(head).model_fields)


def selection_factory(settings: Settings) -> Factory[Selection]:
    chosen = settings.memory.selection
    written: dict[str, Any] = {} if isinstance(chosen, str) else dict(chosen)
    kind = chosen if isinstance(chosen, str) else "" if TARGET in written else str(written.pop("kind", ""))
    return factory("memory.selection", kind, written, SELECTIONS, Selection, settings.origin.code_dirs)


def options_as_read(settings: Settings) -> dict[str, Any]:
    """The arguments that the parts get, laid out like the settings."""
    return {
        "method": {"plugins": {name: one.options for name, one in plugin_factories(settings).items()}},
        "classifiers": {name: classifier_factory(settings, name).options for name in settings.classifiers},
        "head": head_factory(settings).options,
        "memory": {"selection": selection_factory(settings).options},
    }


def build_plugins(settings: Settings) -> dict[str, Plugin]:
    return {name: one.build() for name, one in plugin_factories(settings).items()}


def build_classifiers(settings: Settings) -> dict[str, Classifier]:
    return {name: classifier_factory(settings, name).build() for name in settings.classifiers}


def build_network(settings: Settings, load_weights: bool = False) -> Network:
    return Network(settings, head_factory(settings).build(), load_weights)


def build_learner(
    settings: Settings, process_group: ProcessGroup, only: Collection[str] | None = None, own_code: bool = True
) -> Learner:
    """`only` names the classifiers of a learner that will not train."""
    seed_all(settings.seed, torch.device("cpu"))
    plugins = {name: one.build() for name, one in plugin_factories(settings, own_code).items()}
    classifiers = {name: classifier_factory(settings, name).build() for name in only or settings.classifiers}
    selection = Random() if only else selection_factory(settings).build()
    return Learner(settings, build_network(settings), plugins, classifiers, selection, process_group)


def trains_backbone(plugins: Iterable[Plugin], settings: Settings, task_sizes: list[int], from_task: int = 0) -> bool:
    asked = demands(plugins, task_sizes)[from_task:]
    return any(Schedule.of_task(settings.train, one.task_index).epochs and not one.frozen for one in asked)


def takes_steps(settings: Settings) -> bool:
    plugins = build_plugins(settings).values()
    only_frozen = all(Trait.FROZEN_BACKBONE in one.supplies for one in plugins)
    trains_head = any(Trait.HEAD in one.needs for one in build_classifiers(settings).values())
    trains = trains_head or not only_frozen or trains_backbone(plugins, settings, [1, 1])
    return bool(settings.train.epochs or settings.train.first_epochs) and trains


def with_default_options(settings: Settings) -> Settings:
    """Write out every option of the built-in parts, so that a later change of a default leaves the run as it is."""

    def completed(written: Options, build: Callable[[], Factory[Any]]) -> Options:
        return written if TARGET in written else to_jsonable_python(build().options) | written

    plugins = {
        name: completed(written, partial(plugin_factory, settings, name))
        for name, written in settings.method.plugins.items()
    }
    classifiers = {
        name: completed(written, partial(classifier_factory, settings, name))
        for name, written in settings.classifiers.items()
    }
    head = settings.head.model_copy(update=completed(settings.head.options, partial(head_factory, settings)))
    method, split = settings.method.model_copy(update={"plugins": plugins}), settings.split
    if split.kind != "classes" and TARGET not in split.options:
        options = to_jsonable_python(split_factory(settings).options)
        split = split.model_copy(
            update={key: value for key, value in options.items() if getattr(split, key, None) is None}
        )
    return settings.model_copy(update={"method": method, "classifiers": classifiers, "head": head, "split": split})


def needs_of(settings: Settings) -> set[Trait | str]:
    """All that the run's plugins and classifiers need."""
    parts: list[Plugin | Classifier] = [*build_plugins(settings).values(), *build_classifiers(settings).values()]
    return {need for part in parts for need in part.needs}
