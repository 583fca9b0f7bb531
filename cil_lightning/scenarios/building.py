"""Builds a run's scenario: the tasks of the run that it extends, if any, and then those of its own data."""

import numpy as np
import torch

from cil_lightning.common.errors import UserError, shortlist
from cil_lightning.common.files import digest
from cil_lightning.config.settings import Settings
from cil_lightning.data.cache import cache_folder
from cil_lightning.data.splits import Splits, load_splits
from cil_lightning.scenarios import class_incremental, sides, summary
from cil_lightning.scenarios.delivery import Delivery, fingerprint_of
from cil_lightning.scenarios.fingerprinted import with_fingerprinted_tasks
from cil_lightning.scenarios.former_names import classes_after
from cil_lightning.scenarios.ledger import Ledger, Past, Role, entries, having
from cil_lightning.scenarios.old_images import OldImages
from cil_lightning.scenarios.scenario import Scenario, Tasks
from cil_lightning.scenarios.sorting import Sorting

TRIAL_IMAGES = 5  # of a class, under trainer.fast_dev_run


def build_scenario(settings: Settings, past: Past | None = None) -> Scenario:
    """`past` is what the run's parent knows of its images."""
    found = load_splits(settings.dataset, cache_folder(settings.cache_dir))
    sorting, old_images = _sorted(settings, found, past or Past(entries()))
    delivery = sorting.delivery
    fingerprint, test_images = delivery.fingerprint(settings.dataset.is_vetted), delivery.count(Role.SCORED)
    if share := settings.split.validation:
        delivery.roles[delivery.roles == Role.SCORED] = Role.UNUSED
        sides.hold_out(delivery, delivery.rows, share, "validation", sorting.free)
    on_offer = [delivery.count(Role.TRAINED), delivery.count(Role.SCORED)]

    classes, order = _assign_classes(settings, sorting)
    first_task_fingerprint = _choose_images(settings, sorting, classes)
    tasks = _inherited_tasks(settings, sorting.ledger, old_images) + _new_tasks(settings, sorting, classes, order)

    held_out = delivery.labelled(delivery.of_classes(tasks.class_names, Role.HELD_OUT))
    scenario = Scenario(
        **vars(tasks),
        past=sorting.past,
        held_out=held_out if settings.confidence.calibration == "held_out" else None,
        withdrawn=sorting.withdrawn,
        revisited=[name for name in sorting.known if len(delivery.of(name, Role.TRAINED))],
        fingerprint=fingerprint,
        first_task_fingerprint=first_task_fingerprint,
        grey_range=found.grey_range,
        notices=sorting.notices,
    )
    summary.note_faults(scenario, settings, found, delivery)
    if batches := int(settings.trainer.fast_dev_run):
        _thin_out(scenario, batches * settings.train.batch_size)
    scenario.overview = summary.split_lines(scenario, settings, found, on_offer, test_images)
    return scenario


def _sorted(settings: Settings, found: Splits, past: Past) -> tuple[Sorting, OldImages]:
    """Set the new images against the past, and split them into training and test images."""
    history, delivery = settings.inherited, Delivery(found.train, found.test)
    known, cache = classes_after(history)[0], cache_folder(settings.cache_dir)
    old_images = OldImages(delivery.images, settings.dataset, (one.dataset for one in history), cache)
    ledger = with_fingerprinted_tasks(past.ledger, history, known, delivery, old_images)
    sorting = Sorting(settings, delivery, known, past, ledger)
    sorting.name_classes(found.layout)
    sorting.split(old_images)
    return sorting, old_images


def _assign_classes(settings: Settings, sorting: Sorting) -> tuple[list[list[str]], list[int]]:
    """The new classes of each task; and each one's place among the sorted new classes, in the order of learning."""
    split, delivery = settings.split, sorting.delivery
    fresh = delivery.trainable - set(sorting.known)
    names = class_incremental.sort_names(fresh) if settings.dataset.layout_version > 1 else sorted(fresh)
    order = class_incremental.class_order(names, split.order)
    sizes = class_incremental.task_sizes(len(order), split, extending=bool(settings.inherited))
    learned = [names[index] for index in order[: sum(sizes)]]
    sorting.notices += class_incremental.notices(names, learned, sizes, split)
    if bare := [name for name in learned if not len(delivery.of(name, Role.TRAINED))]:
        raise UserError(
            f"These classes have only images that the run is scored on, or has forgotten: {shortlist(bare)}."
        )
    if untested := [name for name in learned if not len(delivery.of(name, Role.SCORED))]:
        if untested == learned and not settings.inherited:
            raise UserError(
                "No class has an image to test on that is no copy of a training image. Add other test images; or "
                "give each class two distinct pictures and no test split, so that some are held out."
            )
        sorting.notices.append(f"These classes have no test images and are not scored: {shortlist(untested)}.")
    delivery.number_classes(sorting.known + learned)
    return class_incremental.cut(learned, sizes), order[: sum(sizes)]


def _choose_images(settings: Settings, sorting: Sorting, classes: list[list[str]]) -> str:
    """Apply the shots and the calibration's hold-out. Returns the fingerprint of the first task's training images."""
    split, confidence, delivery = settings.split, settings.confidence, sorting.delivery
    first, *later = [[], sorting.known, *classes] if settings.inherited else classes
    for names, shots in ((first, split.first_shots), ([name for task in later for name in task], split.shots)):
        if shots:
            sides.keep_shots(delivery, [name for name in names if name in delivery.rows], shots, settings.seed)
    fingerprint = fingerprint_of(delivery.checksums_of(classes[0], Role.TRAINED))
    if confidence.calibration == "held_out":
        sides.hold_out_for_calibration(delivery, confidence.held_out, sorting.free)
        fingerprint = digest([fingerprint, confidence.held_out])
    if not settings.dataset.is_vetted:
        sides.skip_known(delivery, sorting.ledger)
        delivery.entries["group"] = delivery.entries["checksum"]
    return fingerprint


def _inherited_tasks(settings: Settings, ledger: Ledger, old_images: OldImages) -> Tasks:
    """The parent's tasks, with those of their test images that can still be found."""
    names, order, sizes = classes_after(settings.inherited)
    scored = ledger[having(ledger, Role.SCORED)]
    needed = ~scored["has_features"] | (settings.confidence.calibration != "cross_validation")
    images, found = old_images.find(scored, needed)
    test = [images[torch.from_numpy(scored["task"][found] == task)] for task in range(len(sizes))]
    return Tasks(names, order, sizes, [images[:0] for _ in sizes], test, ledger, found)


def _new_tasks(settings: Settings, sorting: Sorting, classes: list[list[str]], order: list[int]) -> Tasks:
    delivery, train, test, used = sorting.delivery, [], [], []
    for task, names in enumerate([sorting.known + classes[0], *classes[1:]], settings.inherited_tasks):
        rows = [delivery.of_classes(names, role) for role in (Role.TRAINED, Role.SCORED, Role.HELD_OUT)]
        train.append(delivery.labelled(rows[0]))
        test.append(delivery.labelled(rows[1]))
        used.append(np.sort(np.concatenate(rows)))
        delivery.entries["task"][used[-1]] = task
    ledger = delivery.entries[np.concatenate(used)]
    offset = max(classes_after(settings.inherited)[1], default=-1) + 1
    return Tasks(
        class_names=[name for names in classes for name in names],
        class_order=[offset + index for index in order],
        task_sizes=list(map(len, classes)),
        train=train,
        test=test,
        ledger=ledger,
        at_hand=np.ones(int((ledger["role"] == Role.SCORED).sum()), bool),
    )


def _thin_out(scenario: Scenario, images_a_task: int) -> None:
    for task, size in enumerate(scenario.task_sizes):
        count = max(TRIAL_IMAGES, -(-images_a_task // max(size, 1)))
        scenario.train[task] = scenario.train[task].first_per_class(count)
        scenario.test[task] = scenario.test[task].first_per_class(TRIAL_IMAGES)
    scenario.warnings["trial_run"] = (
        f"trainer.fast_dev_run only tries the code, on a few batches and at most {TRIAL_IMAGES} scored images a class."
    )
