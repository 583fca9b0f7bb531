"""Start-up choices and checks for a classifier that is kept up: its calibration, and images of known classes."""

from collections.abc import Iterable, Mapping

from cil_lightning.core.classifier import Classifier
from cil_lightning.core.plugin import Plugin, demands
from cil_lightning.core.records import Records
from cil_lightning.core.schedule import Schedule
from cil_lightning.data.curriculum import Curriculum
from cil_lightning.errors import UserError, some
from cil_lightning.parts import build_classifiers, build_plugins
from cil_lightning.settings import Settings
from cil_lightning.store.run_folder import RunFolder

# Fewer would leave too few held out to tell the accuracy.
LEAST_TRAINING_IMAGES = 400
TO_CORRECT_LABELS = "To correct labels, drop the class that has the wrong images, and deliver it anew."


def trains_backbone(plugins: Iterable[Plugin], settings: Settings, task_sizes: list[int], from_task: int = 0) -> bool:
    asked = demands(plugins, task_sizes)[from_task:]
    return any(Schedule.of_task(settings.train, one.task_index).epochs and not one.frozen for one in asked)


def with_calibration(settings: Settings, curriculum: Curriculum, first_task: RunFolder | None = None) -> Settings:
    """Settles `auto`, and holds the images out if that is its choice."""
    options, plugins = settings.confidence, build_plugins(settings).values()
    refits = (
        build_classifiers(settings)[settings.headline].refits
        and all(plugin.takes_known_classes for plugin in plugins)
        and not trains_backbone(plugins, settings, curriculum.task_sizes)
    )
    kind: str = options.calibration
    if kind == "auto" and (kind := _usual_calibration(settings, curriculum, refits)) != "cross_validation":
        if first_task and first_task.config_file.exists():  # It has trained on what it has.
            kind = "held_out" if first_task.read_settings().confidence.calibration == "held_out" else "none"
        if kind == "held_out":
            curriculum.hold_out_for_calibration(options.held_out)
    if kind == "cross_validation" and not refits:
        if not settings.inherited:
            raise UserError(
                "confidence.calibration=cross_validation needs a backbone that never trains, under kernel_ridge or "
                "nearest_mean, as in method=frozen. Use held_out."
            )
        kind = "none"
    return settings.model_copy(update={"confidence": options.model_copy(update={"calibration": kind})})


def without_stale_calibration(settings: Settings) -> Settings:
    """Features of the parent's held-out images say nothing once the backbone has trained on."""
    sizes = [1] * (settings.inherited_tasks + 1)
    if (
        settings.confidence.calibration == "held_out"
        and settings.inherited
        and not settings.memory.quota(1)
        and trains_backbone(build_plugins(settings).values(), settings, sizes, settings.inherited_tasks)
    ):
        return settings.model_copy(
            update={"confidence": settings.confidence.model_copy(update={"calibration": "none"})}
        )
    return settings


def _usual_calibration(settings: Settings, curriculum: Curriculum, refits: bool) -> str:
    """A benchmark's run loses no image to it, and stores no more than a small sample."""
    split, own_images, count = settings.split, not settings.dataset.benchmark, sum(map(len, curriculum.train))
    if split.validation or settings.trainer.fast_dev_run or "experiment" in settings.origin.choices:
        return "none"
    if refits and (own_images or count <= settings.confidence.kept_features):
        return "cross_validation"
    few_shots = split.shots or split.first_shots
    return "held_out" if own_images and count >= LEAST_TRAINING_IMAGES and not few_shots else "none"


def refuse_known_classes(
    settings: Settings, curriculum: Curriculum, plugins: Mapping[str, Plugin], classifiers: Mapping[str, Classifier]
) -> None:
    parts = {f"plugin {name}": one for name, one in plugins.items() if not one.takes_known_classes}
    unable = [*parts, *(f"classifier {name}" for name, one in classifiers.items() if not one.takes_known_classes)]
    if curriculum.revisited and unable:
        own = " A part of your own that can, says so by `takes_known_classes = True`." * bool(settings.learner_targets)
        raise UserError(
            f"The run already knows these classes: {some(curriculum.revisited)}. method={settings.method.name} cannot "
            f"take more images of them: its {some(unable)} would treat them as new classes, or cannot add them to what "
            f"was stored. Leave them out of the new data, or start anew with a method such as frozen or replay.{own}"
        )


def check_delivery(records: Records, curriculum: Curriculum, first_task: int) -> None:
    """Holds an extension's images against those that its parent has learned."""
    delivered = curriculum.train[first_task]
    if not len(fresh := records.unlearned(delivered)):
        raise UserError("The run has already learned, or is scored on, every one of these images. Give it new ones.")
    if again := len(delivered) - len(fresh):
        curriculum.notices.append(f"Of the training images, the run has already learned {again:,}, and skips them.")
    # Earlier tasks' own twins were reported in their time.
    scored, trained = curriculum.test[first_task:], [fresh, *curriculum.train[first_task + 1 :]]
    for tasks, message in (
        (scored, "of the new scored images were training images of an earlier run, which flatters it."),
        (trained, "training images were learned as another class, and now count as both. " + TO_CORRECT_LABELS),
    ):
        if twins := sum(int(records.has_trained_on(images.checksums()).sum()) for images in tasks):
            earlier = curriculum.warnings.get("duplicate_images", "")
            curriculum.warnings["duplicate_images"] = f"{earlier} {twins:,} {message}".strip()
