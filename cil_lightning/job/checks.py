"""Refuses combinations of parts that cannot work, and writes out what the settings leave implied."""

from collections.abc import Mapping

from cil_lightning.classifiers.companions import with_companions
from cil_lightning.common.errors import UserError, notice, suggest
from cil_lightning.config.files import recommended_methods
from cil_lightning.config.keys import refuse_true_as_number
from cil_lightning.config.settings import Settings
from cil_lightning.config.traits import CORE_SERVICES, Trait
from cil_lightning.core.classifier import Classifier
from cil_lightning.core.outline import Outline
from cil_lightning.core.plugin import Plugin, demands
from cil_lightning.data.images import Images
from cil_lightning.job.name_checks import with_names
from cil_lightning.learner.build import (
    build_classifiers,
    build_plugins,
    options_as_read,
    selection_factory,
    with_default_options,
)
from cil_lightning.learner.hook_names import unused_hook_lines
from cil_lightning.nets.head import HEADS
from cil_lightning.nets.network import Network
from cil_lightning.optim.schedule import Schedule
from cil_lightning.plugins import PLUGINS
from cil_lightning.scenarios.scenario import Scenario


def complete(settings: Settings, scenario: Scenario, network: Network, begun: bool = False) -> Settings:
    """The checked settings, as a run stores them. One that has `begun` gains no classifier, as it has scored tasks."""
    plugins, scored = build_plugins(settings), settings.classifiers
    for line in unused_hook_lines(plugins):
        notice(line)
    if not begun:
        refuse_true_as_number(settings.plain(), options_as_read(settings))
    settings, needs = with_implied(with_names(settings, scenario), plugins, len(scenario.class_names))
    has_memory = Trait.MEMORY in needs and settings.memory.quota(len(scenario.class_names)) > 0
    dataset = settings.dataset.model_copy(update={"grey_range": scenario.grey_range})
    settings = settings.model_copy(
        update={"dataset": dataset, "classifiers": scored if begun else settings.classifiers}
    )

    classifiers = build_classifiers(settings)
    _check_traits(plugins, classifiers, network, has_memory or Trait.OLD_DATA in needs)
    if not settings.learner_targets:  # A user's part may follow a correction without saying so.
        _check_drift_is_followed(plugins, classifiers)
    for name, plugin in plugins.items():
        if Trait.HEAD in plugin.rules_out and settings.trainer.draws_curve:
            raise UserError(f"A curve scores the head, which the plugin {name} leaves untrained. Draw none.")
        needs_training = {Trait.FROZEN_BACKBONE, Trait.FIXED_FEATURES} & set(plugin.rules_out)
        if needs_training and not settings.train.epochs and len(scenario.task_sizes) > 1:
            raise UserError(f"The plugin {name} changes the backbone, which train.epochs=0 would leave untrained.")
    if Trait.OLD_DATA in needs and settings.inherited:
        raise UserError(f"method={settings.method.name} needs all the old data, so its runs cannot be extended.")
    counts = Images.joined(scenario.train).counts(len(scenario.class_names)).tolist()
    for part in (*plugins.values(), *classifiers.values()):
        part.check(Outline(scenario.task_sizes, counts, settings.dataset.stored_size, settings.memory, network))
    if settings.headline not in classifiers:
        raise UserError(
            f"headline={settings.headline} is not among the classifiers. {suggest(settings.headline, classifiers)}"
        )
    return settings


def with_implied(settings: Settings, plugins: Mapping[str, Plugin], classes: int) -> tuple[Settings, set[Trait | str]]:
    """The settings with the budget and the classifiers that follow from the parts; and what those parts need."""
    parts: list[Plugin | Classifier] = [*plugins.values(), *build_classifiers(settings).values()]
    needs = {need for part in parts for need in part.needs}
    settings = _with_budget(settings, needs, classes)
    supplied = {trait for plugin in plugins.values() for trait in plugin.supplies}
    entries = with_companions(
        settings.classifiers, supplied, Trait.MEMORY in needs and settings.memory.quota(classes) > 0
    )
    return with_default_options(settings.model_copy(update={"classifiers": entries})), needs


def refuse_empty_figures(settings: Settings, scenario: Scenario) -> None:
    """A new run's headline must be able to mean something."""
    if len(scenario.class_names) < 2:
        raise UserError(
            f"The run has one class, '{scenario.class_names[0]}', on which anything scores 100%. Point dataset.root "
            "at the folder that holds the class folders or a list of labels, and check split.order and split.base."
        )
    plugins = build_plugins(settings).values()
    fitted = any(Trait.FITTED_HEAD in plugin.supplies for plugin in plugins)
    if fitted or Trait.HEAD not in build_classifiers(settings)[settings.headline].needs:
        return
    last = len(scenario.task_sizes) - 1
    if not Schedule.of_task(settings.train, last).epochs:
        key = "train.first_epochs" if not last and settings.train.epochs else "train.epochs"
        raise UserError(f"{key}=0 leaves the head untrained. Use {recommended_methods('no_training')}.")
    # A user's plugin may set the head's weights itself.
    if (frozen_by := demands(plugins, scenario.task_sizes)[-1].head_frozen_by) and not settings.learner_targets:
        raise UserError(
            f"{frozen_by}=false leaves the head untrained, but headline={settings.headline} would report it. "
            "Set it to true, or choose another headline."
        )


def _with_budget(settings: Settings, needs: set[Trait | str], classes: int) -> Settings:
    memory = settings.memory
    if {Trait.MEMORY, Trait.RESERVOIR} <= needs:
        raise UserError(
            "The plugins need both a memory and a reservoir, which would keep twice the budget. Remove one."
        )
    if Trait.RESERVOIR in needs:
        size = memory.quota(1) if memory.per_class is None else memory.per_class * classes
        if not size:
            raise UserError(f"method={settings.method.name} replays from a reservoir. Raise memory.size.")
        if memory.selection != "random" and "memory.selection" in settings.origin.overridden:
            notice(f"memory.selection does not apply: method={settings.method.name} keeps a uniform sample.")
        memory = memory.model_copy(update={"size": size, "per_class": None, "selection": "random"})
    elif Trait.MEMORY not in needs:
        if memory.quota(1) and {"memory.size", "memory.per_class"} & set(settings.origin.overridden):
            notice(f"The memory's budget does not apply: method={settings.method.name} keeps no exemplars.")
        memory = memory.model_copy(update={"size": None, "per_class": None, "selection": "random"})
    elif memory.quota(1) and not memory.quota(classes):
        raise UserError(f"memory.size={memory.size} leaves no exemplar for some of {classes} classes. Raise it.")
    elif Trait.REPLAY_DRAWS in needs and not memory.quota(1):
        raise UserError(f"method={settings.method.name} replays from the memory, which is empty. Raise memory.size.")
    settings = settings.model_copy(update={"memory": memory})
    selection_factory(settings).build()
    return settings


def _check_traits(
    plugins: Mapping[str, Plugin], classifiers: Mapping[str, Classifier], network: Network, has_old_images: bool
) -> None:
    parts: dict[str, Plugin | Classifier] = {
        **{f"plugin {name}": plugin for name, plugin in plugins.items()},
        **{f"classifier {name}": classifier for name, classifier in classifiers.items()},
    }
    supplies = {f"plugin {name}": set(plugin.supplies) for name, plugin in plugins.items()}
    supplies[f"{network.settings.head.kind} head"] = set(network.head.supplies)
    tuned = any(Trait.TUNED_FEATURES in own for own in supplies.values())
    for own in supplies.values():
        own |= {Trait.FIXED_FEATURES} if Trait.FROZEN_BACKBONE in own and not tuned else set()
    reading = [name for name, one in parts.items() if Trait.RESERVOIR in one.needs]
    if reading and not reading[0].startswith("plugin"):
        raise UserError(f"The {reading[0]} needs a reservoir, but no plugin fills one. Choose a method that keeps one.")
    supplies["protocol"] = {Trait.TASK_LABELS} if network.settings.protocol.task_labels else set()
    for name, part in parts.items():
        for need in sorted(set(part.needs).difference(CORE_SERVICES, *supplies.values())):
            raise UserError(f"The {name} needs {need.replace('_', ' ')}. {_how_to_supply(need)}")
        if Trait.OLD_IMAGES in part.needs and not has_old_images:
            raise UserError(f"The {name} needs old images, but the memory is empty. Raise memory.size.")
        for other in [other for other in {**parts, **supplies} if other != name]:
            traits = supplies.get(other, set()) | set(parts[other].needs if other in parts else ())
            for clash in sorted(set(part.rules_out) & traits):
                raise UserError(
                    f"The {name} cannot work with the {other}, because of its {clash.replace('_', ' ')}. Remove one."
                )


def _how_to_supply(need: str) -> str:
    if need == Trait.TASK_LABELS:
        return "Set scenario=task."
    if need == Trait.FIXED_FEATURES:
        return "Add the plugin frozen_backbone, and none that tunes the features."
    if heads := " or ".join(name for name, kind in HEADS.items() if need in kind.supplies):
        return f"Set head.kind to {heads}."
    if plugins := " or ".join(name for name, kind in PLUGINS.items() if need in kind.supplies):
        return f"Add the plugin {plugins}."
    return suggest(need, map(str, Trait))


def _check_drift_is_followed(plugins: Mapping[str, Plugin], classifiers: Mapping[str, Classifier]) -> None:
    """Refuse a drift correction that nothing follows, since an ablation would wrongly find that it does not help."""
    for name, plugin in plugins.items():
        if Trait.DRIFT_CORRECTION not in plugin.supplies or type(plugin).loss is not Plugin.loss:
            continue
        others: list[Plugin | Classifier] = [
            *(one for one in plugins.values() if one is not plugin),
            *classifiers.values(),
        ]
        if not any(other.follows_drift for other in others):
            raise UserError(
                f"The plugin {name} would change nothing, as no part keeps statistics of old classes for it to move. "
                "Choose a classifier that does, such as headline=gaussian."
            )
