"""Builds a run's parts from its settings. What ships here is a short name for what a user gives by `_target_`."""

from collections.abc import Collection, Iterable
from typing import Any

import torch

from cil_lightning.classifiers import CLASSIFIERS
from cil_lightning.common.seeds import seed_all
from cil_lightning.config.factories import Recipe, recipe
from cil_lightning.config.settings import TARGET, Settings
from cil_lightning.config.traits import Trait
from cil_lightning.core.classifier import Classifier
from cil_lightning.core.plugin import Plugin, demands
from cil_lightning.learner.learner import Learner
from cil_lightning.memory.selection import SELECTIONS, Random, Selection
from cil_lightning.nets.head import HEADS, Head
from cil_lightning.nets.network import Network
from cil_lightning.ops.process_group import Peers
from cil_lightning.optim.schedule import Schedule
from cil_lightning.plugins import PLUGINS


def plugin_recipes(settings: Settings, own_code: bool = True) -> dict[str, Recipe[Plugin]]:
    """Without `own_code`, of the plugins that need no import."""
    recipes = {
        name: recipe(f"method.plugins.{name}", name, written, PLUGINS, Plugin, settings.origin.code_dirs)
        for name, written in settings.method.plugins.items()
        if own_code or TARGET not in written
    }
    # Plugins that add old images go first, so that those which balance them may be listed anywhere.
    return dict(sorted(recipes.items(), key=lambda item: Trait.OLD_IMAGES not in item[1].kind.supplies))


def classifier_recipe(settings: Settings, name: str) -> Recipe[Classifier]:
    """An entry's name is its kind, unless `kind` says otherwise; so one run can score several settings of a kind."""
    written = dict(settings.classifiers[name])
    kind = name if TARGET in written else str(written.pop("kind", name))
    return recipe(f"classifiers.{name}", kind, written, CLASSIFIERS, Classifier, settings.origin.code_dirs)


def head_recipe(settings: Settings) -> Recipe[Head]:
    head = settings.head
    return recipe("head", head.kind, head.options, HEADS, Head, settings.origin.code_dirs, type(head).model_fields)


def selection_recipe(settings: Settings) -> Recipe[Selection]:
    chosen = settings.memory.selection
    written: dict[str, Any] = {} if isinstance(chosen, str) else dict(chosen)
    kind = chosen if isinstance(chosen, str) else "" if TARGET in written else str(written.pop("kind", ""))
    return recipe("memory.selection", kind, written, SELECTIONS, Selection, settings.origin.code_dirs)


def options_as_read(settings: Settings) -> dict[str, Any]:
    """The arguments that the parts get, laid out like the settings."""
    return {
        "method": {"plugins": {name: one.options for name, one in plugin_recipes(settings).items()}},
        "classifiers": {name: classifier_recipe(settings, name).options for name in settings.classifiers},
        "head": head_recipe(settings).options,
        "memory": {"selection": selection_recipe(settings).options},
    }


def build_plugins(settings: Settings) -> dict[str, Plugin]:
    return {name: one.build() for name, one in plugin_recipes(settings).items()}


def build_classifiers(settings: Settings) -> dict[str, Classifier]:
    return {name: classifier_recipe(settings, name).build() for name in settings.classifiers}


def build_network(settings: Settings, load_weights: bool = False) -> Network:
    return Network(settings, head_recipe(settings).build(), load_weights)


def build_learner(
    settings: Settings, peers: Peers, only: Collection[str] | None = None, own_code: bool = True
) -> Learner:
    """`only` names the classifiers of a learner that will not train."""
    seed_all(settings.seed, torch.device("cpu"))
    plugins = {name: one.build() for name, one in plugin_recipes(settings, own_code).items()}
    classifiers = {name: classifier_recipe(settings, name).build() for name in only or settings.classifiers}
    selection = Random() if only else selection_recipe(settings).build()
    return Learner(settings, build_network(settings), plugins, classifiers, selection, peers)


def trains_backbone(plugins: Iterable[Plugin], settings: Settings, task_sizes: list[int], from_task: int = 0) -> bool:
    asked = demands(plugins, task_sizes)[from_task:]
    return any(Schedule.of_task(settings.train, one.task_index).epochs and not one.frozen for one in asked)
