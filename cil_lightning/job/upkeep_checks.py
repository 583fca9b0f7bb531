"""Start-up choices and checks for a classifier that is kept up: its calibration, and images of known classes."""

from collections.abc import Mapping

from cil_lightning.common.errors import UserError, shortlist
from cil_lightning.config.files import recommended_methods
from cil_lightning.config.settings import TARGET, Settings
from cil_lightning.config.traits import Trait
from cil_lightning.core.classifier import Classifier
from cil_lightning.core.plugin import Plugin
from cil_lightning.learner.build import build_classifiers, build_plugins, trains_backbone
from cil_lightning.scenarios.scenario import Scenario
from cil_lightning.store.run_folder import RunFolder

LARGE_BENCHMARK = 25_000  # training images


def before_the_data(settings: Settings, first_task: RunFolder | None) -> Settings:
    """Settles what decides the images that a new run holds out, or looks for."""
    kind, sizes = settings.confidence.calibration, [1] * (settings.inherited_tasks + 1)
    if not settings.is_class_incremental:  # Kept features would be old data that the protocol forbids.
        if kind not in ("auto", "none"):
            raise UserError(f"Only a class-incremental run is calibrated. Drop confidence.calibration={kind}.")
        return _calibrated(settings, "none")
    if kind == "auto" and first_task and first_task.config_file.exists():  # It has trained on what it has.
        kind = "held_out" if first_task.read_settings().confidence.calibration == "held_out" else kind
    # Features of the parent's images say nothing once the backbone has trained on.
    by_features = kind == "cross_validation" or (kind == "held_out" and not settings.memory.quota(1))
    if settings.inherited and by_features:
        moves = trains_backbone(build_plugins(settings).values(), settings, sizes, settings.inherited_tasks)
        kind = "none" if moves else kind
    return _calibrated(settings, kind)


def with_calibration(settings: Settings, scenario: Scenario) -> Settings:
    """Settles `auto`, which never costs a run an image, and keeps nothing of a large benchmark."""
    options, named = settings.confidence, build_plugins(settings)
    plugins = named.values()
    # Such a plugin may attach a module that trains, after which kept features would be out of date.
    adapts = any(
        Trait.FROZEN_BACKBONE not in one.supplies and type(one).begin_task is not Plugin.begin_task
        for name, one in named.items()
        if TARGET not in settings.method.plugins[name]
    )
    refits = (
        build_classifiers(settings)[settings.headline].refits
        and all(plugin.takes_known_classes for plugin in plugins)
        and not (adapts or trains_backbone(plugins, settings, scenario.task_sizes))
    )
    if options.calibration == "auto":
        study = settings.split.validation or settings.trainer.fast_dev_run or "experiment" in settings.origin.choices
        large = settings.dataset.benchmark and sum(map(len, scenario.train)) > min(
            options.kept_features, LARGE_BENCHMARK
        )
        return _calibrated(settings, "cross_validation" if refits and not (study or large) else "none")
    if options.calibration != "cross_validation" or refits:
        return settings
    if not settings.inherited:
        raise UserError(
            "confidence.calibration=cross_validation needs a backbone that never trains and a classifier that can be "
            f"refitted, as in {recommended_methods('cross_validation')}. Use held_out."
        )
    return _calibrated(settings, "none")


def _calibrated(settings: Settings, kind: str) -> Settings:
    return settings.model_copy(update={"confidence": settings.confidence.model_copy(update={"calibration": kind})})


def refuse_known_classes(
    settings: Settings, scenario: Scenario, plugins: Mapping[str, Plugin], classifiers: Mapping[str, Classifier]
) -> None:
    parts = {f"plugin {name}": one for name, one in plugins.items() if not one.takes_known_classes}
    unable = [*parts, *(f"classifier {name}" for name, one in classifiers.items() if not one.takes_known_classes)]
    if scenario.revisited and unable:
        own = " A part of your own that can, says so by `takes_known_classes = True`." * bool(settings.learner_targets)
        raise UserError(
            f"The run already knows these classes: {shortlist(scenario.revisited)}. method={settings.method.name} "
            f"cannot take more images of them: its {shortlist(unable)} would treat them as new classes, or cannot add "
            "them to what was stored. Leave them out of the new data, or start anew with "
            f"{recommended_methods('known_classes')}.{own}"
        )


def refuse_empty_delivery(settings: Settings, scenario: Scenario, refits: bool) -> None:
    """`refits` is whether the classifiers can all be fitted anew from kept features."""
    if len(scenario.train[settings.inherited_tasks]) or scenario.only_named:
        return
    if settings.dataset.named_classes and settings.dataset.root is None:
        raise UserError(
            f"The run already has, or has dropped, the classes {shortlist(settings.dataset.named_classes)}."
        )
    if not len(scenario.withdrawn):
        raise UserError(
            "The run has already learned, set aside, dropped or forgotten every one of these images, or a near copy. "
            "Give it new ones."
        )
    if not refits:
        raise UserError(
            "Only images that the run does not train on have another label, so there is nothing to learn. "
            "Deliver them with new training images, or score them with python -m cil_lightning.evaluate."
        )
