"""Builds a run's learner from its settings, and refuses combinations that cannot work."""

import sys
from importlib import import_module
from itertools import product

import torch

from cil_lightning.classifiers.base import Classifier, CorrectedHead, UncorrectedHead
from cil_lightning.classifiers.nearest_mean import NearestMean
from cil_lightning.classifiers.registry import build_classifier
from cil_lightning.core.construct import complete_options
from cil_lightning.core.learner import Learner
from cil_lightning.core.peers import Peers
from cil_lightning.core.plugin import Outline, Plugin
from cil_lightning.core.schedule import Schedule
from cil_lightning.data.curriculum import Curriculum
from cil_lightning.errors import UserError, suggest
from cil_lightning.plugins import PLUGINS
from cil_lightning.settings import Options, Settings

CORE_SERVICES = {"memory", "prototypes", "old_data"}


def plugin_recipes(settings: Settings) -> dict[str, tuple[type[Plugin], Options]]:
    """Each plugin's class and complete options."""
    recipes = {}
    for name, written in settings.method.plugins.items():
        options = {key: value for key, value in written.items() if key != "_target_"}
        if "_target_" in written:
            kind = _import_plugin(str(written["_target_"]), settings.origin.code_dirs)
        elif name in PLUGINS:
            kind = PLUGINS[name]
        else:
            raise UserError(f"There is no plugin '{name}'. {suggest(name, PLUGINS)} Your own needs a _target_.")
        recipes[name] = kind, complete_options(kind, options, f"method.plugins.{name}")
    # Plugins that add old images go first, so that those which balance them may be listed anywhere.
    return dict(sorted(recipes.items(), key=lambda item: "old_images" not in item[1][0].supplies))


def build_learner(settings: Settings, peers: Peers) -> Learner:
    torch.manual_seed(settings.seed)
    plugins = {name: kind(**options) for name, (kind, options) in plugin_recipes(settings).items()}
    classifiers = {name: build_classifier(name, options) for name, options in settings.classifiers.items()}
    return Learner(settings, plugins, classifiers, peers)


def complete(settings: Settings, curriculum: Curriculum) -> Settings:
    """Check the settings, and write out what they leave implied, so that a stored run is explicit."""
    recipes = plugin_recipes(settings)
    plugins = {name: kind(**options) for name, (kind, options) in recipes.items()}
    needs = {need for plugin in plugins.values() for need in plugin.needs}
    supplies = {supply for plugin in plugins.values() for supply in plugin.supplies}
    if "memory" not in needs:
        unused = settings.memory.model_copy(update={"size": None, "per_class": None, "selection": "random"})
        settings = settings.model_copy(update={"memory": unused})
    has_memory = settings.memory.quota(len(curriculum.class_names)) > 0

    classifiers = dict(settings.classifiers)
    if "correction" in supplies and "head" in classifiers:
        classifiers.setdefault("head_uncorrected", {})
    if has_memory:
        classifiers["nearest_mean"] = {"from_memory": True, **classifiers.get("nearest_mean", {})}
    dataset = settings.dataset.model_copy(update={"grey_range": curriculum.grey_range})
    settings = settings.model_copy(update={"classifiers": classifiers, "dataset": dataset})

    _check_memory(settings, curriculum, has_memory)
    _check_plugins(plugins, needs, supplies, has_memory)
    for name, plugin in plugins.items():
        if "frozen_backbone" in plugin.rules_out and not settings.train.epochs and len(curriculum.task_sizes) > 1:
            raise UserError(f"The plugin {name} changes the backbone, which train.epochs=0 would leave untrained.")
    if "old_data" in needs and settings.inherited:
        raise UserError(f"method={settings.method.name} needs all the old data, so its runs cannot be extended.")
    counts = [count for images in curriculum.train for count in images.labels.unique(return_counts=True)[1].tolist()]
    counts = [0] * (len(curriculum.class_names) - len(counts)) + counts
    outline = Outline(curriculum.task_sizes, counts, settings.dataset.stored_size, settings.memory)
    for plugin in plugins.values():
        plugin.check(outline)
    built = {name: build_classifier(name, options) for name, options in classifiers.items()}
    _check_classifiers(settings, built, plugins, has_memory)
    return settings


def refuse_empty_figures(settings: Settings, curriculum: Curriculum) -> None:
    """A new run's headline must be able to mean something."""
    if len(curriculum.class_names) < 2:
        raise UserError(
            f"The run has one class, '{curriculum.class_names[0]}', on which anything scores 100%. Point dataset.root "
            "at the folder that holds the class folders or a list of labels, and check split.order and split.base."
        )
    plugins = {name: kind(**options) for name, (kind, options) in plugin_recipes(settings).items()}
    headline = build_classifier(settings.headline, settings.classifiers[settings.headline])
    fitted = any("fitted_head" in plugin.supplies for plugin in plugins.values())
    if fitted or not isinstance(headline, CorrectedHead | UncorrectedHead):
        return
    last, cure = len(curriculum.task_sizes) - 1, "Use a method such as fcs_gaussian, fecam or fetril."
    if not Schedule.of_task(settings.train, last).epochs:
        key = "train.first_epochs" if not last and settings.train.epochs else "train.epochs"
        raise UserError(f"{key}=0 leaves the head untrained. {cure}")
    idle = [name for name, plugin in plugins.items() if plugin.idles_in(last)]
    # A user's plugin may set the head's weights itself.
    if idle and not settings.method.targets:
        raise UserError(
            f"The plugin {idle[0]} leaves the head untrained, but headline={settings.headline} would report it. "
            f"Set method.plugins.{idle[0]}.train_head=true, or choose another headline."
        )


def _import_plugin(target: str, code_dirs: list[str]) -> type[Plugin]:
    sys.path += [folder for folder in code_dirs if folder not in sys.path]
    module, _, name = target.rpartition(".")
    try:
        kind = getattr(import_module(module), name)
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(f"_target_: {target} cannot be imported ({error}). Put its file in the --config-dir.") from None
    if not (isinstance(kind, type) and issubclass(kind, Plugin)):
        raise UserError(f"_target_: {target} is not a subclass of cil_lightning.Plugin.")
    return kind


def _check_memory(settings: Settings, curriculum: Curriculum, has_memory: bool) -> None:
    if not has_memory and settings.memory.quota(1):
        classes = len(curriculum.class_names)
        raise UserError(
            f"memory.size={settings.memory.size} leaves no exemplar for some of {classes} classes. Raise it."
        )


def _check_plugins(plugins: dict[str, Plugin], needs: set[str], supplies: set[str], has_memory: bool) -> None:
    for name, plugin in plugins.items():
        for need in set(plugin.needs) - CORE_SERVICES - supplies:
            sources = " or ".join(other for other, kind in PLUGINS.items() if need in kind.supplies)
            cure = f"Add the plugin {sources}." if sources else suggest(need, CORE_SERVICES)
            raise UserError(f"The plugin {name} needs {need.replace('_', ' ')}. {cure}")
        if "old_images" in plugin.needs and not has_memory and "old_data" not in needs:
            raise UserError(f"The plugin {name} needs old images, but the memory is empty. Raise memory.size.")
        for other_name, other in plugins.items():
            for clash in set(plugin.rules_out) & {*other.needs, *other.supplies}:
                reason = clash.replace("_", " ")
                raise UserError(
                    f"The plugin {name} cannot work with {other_name}, because of its {reason}. Remove one."
                )


def _check_classifiers(
    settings: Settings, built: dict[str, Classifier], plugins: dict[str, Plugin], has_memory: bool
) -> None:
    if settings.headline not in built:
        raise UserError(
            f"headline={settings.headline} is not among the classifiers. {suggest(settings.headline, built)}"
        )
    if not has_memory and any(isinstance(one, NearestMean) and one.from_memory for one in built.values()):
        raise UserError("The nearest mean of exemplars needs a memory. Raise memory.size, or set from_memory=false.")
    for (name, classifier), (other, plugin) in product(built.items(), plugins.items()):
        for clash in set(classifier.rules_out) & set(plugin.supplies):
            raise UserError(
                f"The classifier {name} cannot work with the plugin {other}, because of its "
                f"{clash.replace('_', ' ')}. Remove one."
            )
