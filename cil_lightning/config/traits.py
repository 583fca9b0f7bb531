"""The names by which a method's parts say what they need, supply and rule out."""

from enum import StrEnum


class Trait(StrEnum):
    """What a part `needs` or `supplies`. Each equals its lower-case string, and parts may agree on further strings."""

    # The core provides these to a run in which some part needs them.
    MEMORY = "memory"  # as many exemplars of each class
    REPLAY_DRAWS = "replay_draws"  # that memory on the device, for `step.replay`
    RESERVOIR = "reservoir"  # a uniform sample of the stream
    PROTOTYPES = "prototypes"
    OLD_DATA = "old_data"  # all training images of earlier tasks
    TASK_SIZES = "task_sizes"  # those of the tasks to come too
    CLASS_TEXTS = "class_texts"  # the embedded names of the classes so far, in `network.texts`
    HEAD = "head"  # a classifier reads the head, which must then be trained

    # The protocol supplies this.
    TASK_LABELS = "task_labels"  # each image's task is given, in testing too

    # Parts supply these.
    OLD_IMAGES = "old_images"  # in the plan
    CORRECTION = "correction"  # of the logits
    FROZEN_BACKBONE = "frozen_backbone"
    FIXED_FEATURES = "fixed_features"  # comes with a frozen backbone, unless a part supplies the next
    TUNED_FEATURES = "tuned_features"  # one module wraps the frozen backbone, and trains on in every task
    BRANCHES = "branches"  # the network keeps that module as each earlier task left it
    MERGED_WEIGHTS = "merged_weights"  # changes the features in `end_task`, before anything reads them
    GROWING_FEATURES = "growing_features"
    SIDE_BRANCHES = "side_branches"  # the backbone has other parameters while a task trains
    FITTED_HEAD = "fitted_head"  # set without the stages' steps
    COSINE_HEAD = "cosine_head"  # the lengths of its weights do not count
    MAIN_LOSS = "main_loss"  # in place of the cross-entropy
    ROTATIONS = "rotations"  # a class's views are its quarter turns
    EXTRA_OUTPUTS = "extra_outputs"  # of the head, after those of the classes
    SPARE_OUTPUTS = "spare_outputs"  # for classes to come; begins each task before the other plugins
    DRIFT = "drift"  # moves the prototypes, and ends each task before the other plugins
    DRIFT_CORRECTION = "drift_correction"  # calls `task.correct_drift`, which stored statistics then follow
    REPLAYED_ROWS = "replayed_rows"  # of old classes, which a plugin appends to each batch


Traits = tuple[Trait | str, ...]
CORE_SERVICES = frozenset(
    {
        Trait.MEMORY,
        Trait.REPLAY_DRAWS,
        Trait.RESERVOIR,
        Trait.PROTOTYPES,
        Trait.OLD_DATA,
        Trait.TASK_SIZES,
        Trait.CLASS_TEXTS,
        Trait.HEAD,
    }
)
