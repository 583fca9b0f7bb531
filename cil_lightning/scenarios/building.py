"""Builds a run's scenario: the tasks of the run that it extends, if any, and then those of its own data."""

from pathlib import Path

import numpy as np
import torch

from cil_lightning.common.errors import UserError, shortlist
from cil_lightning.common.files import digest
from cil_lightning.common.seeds import derive_seed
from cil_lightning.config.factories import admit_code
from cil_lightning.config.settings import Settings
from cil_lightning.data.cache import cache_folder
from cil_lightning.data.images import Images, checksum
from cil_lightning.data.listing import sort_names
from cil_lightning.data.splits import Splits, load_splits
from cil_lightning.scenarios import class_incremental, sides, summary, thinning
from cil_lightning.scenarios.assigned_tasks import assigned_tasks
from cil_lightning.scenarios.delivery import Delivery, fingerprint_of
from cil_lightning.scenarios.fingerprinted import with_fingerprinted_tasks
from cil_lightning.scenarios.former_names import classes_after
from cil_lightning.scenarios.ledger import Ledger, Past, Role, class_counts, entries, having
from cil_lightning.scenarios.old_images import OldImages
from cil_lightning.scenarios.scenario import Scenario, Tasks
from cil_lightning.scenarios.sorting import Sorting
from cil_lightning.scenarios.splits import OFFERED, split_factory

TRIAL_IMAGES = 5  # of a class, under trainer.fast_dev_run


def build_scenario(settings: Settings, past: Past | None = None) -> Scenario:
    """`past` is what the run's parent knows of its images."""
    admit_code(settings)
    by_name = settings.may_have_text_side and settings.is_class_incremental
    found = load_splits(settings.dataset, cache_folder(settings.cache_dir), by_name)
    sorting, old_images = _sorted(settings, found, past or Past(entries()))
    delivery = sorting.delivery
    fingerprint, test_images = delivery.fingerprint(settings.dataset.is_vetted), delivery.count(Role.SCORED)
    lists = thinning.read_lists(Path(settings.split.lists), delivery) if settings.split.lists else {}
    for rows in (rows for task, (_, rows) in lists.items() if task > 1):
        sorting.free[rows] = False
    if share := settings.split.validation:
        delivery.roles[delivery.roles == Role.SCORED] = Role.UNUSED
        sides.hold_out(delivery, delivery.rows, share, "validation", sorting.free)
    on_offer = [delivery.count(Role.TRAINED), delivery.count(Role.SCORED)]

    names, order = _ordered_classes(settings, sorting)
    if settings.split.imbalance:
        thinning.keep_long_tail(delivery, [names[index] for index in order], settings.split, settings.seed)
    if by_classes := settings.split.kind == "classes":
        classes, order = _assign_classes(settings, sorting, names, order)
        first_task_fingerprint = _choose_images(settings, sorting, classes, lists)
        tasks = _inherited_tasks(settings, sorting.ledger, old_images) + _new_tasks(settings, sorting, classes, order)
    else:
        tasks = _tasks_of_split(settings, sorting, [names[index] for index in order], order)
        first_task_fingerprint = _digest_of([tasks.train[0]])

    held_out = delivery.labelled(delivery.of_classes(tasks.class_names, Role.HELD_OUT))
    scenario = Scenario(
        **vars(tasks),
        past=sorting.past,
        held_out=held_out if settings.confidence.calibration == "held_out" else None,
        withdrawn=sorting.withdrawn,
        only_named=[name for name in tasks.class_names if name not in sorting.known and delivery.is_only_named(name)],
        revisited=[name for name in sorting.known if len(delivery.of(name, Role.TRAINED))],
        fingerprint=fingerprint,
        first_task_fingerprint=first_task_fingerprint,
        assignment=None if by_classes and not lists else _digest_of([*tasks.train, *tasks.test]),
        found_images=found.counts,
        grey_range=found.grey_range,
        notices=sorting.notices,
    )
    summary.note_faults(scenario, settings, found, delivery, tasks.class_names if by_classes else names)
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


def _ordered_classes(settings: Settings, sorting: Sorting) -> tuple[list[str], list[int]]:
    """The sorted new classes, and their places in the order of learning."""
    fresh = sorting.delivery.trainable - set(sorting.known)
    names = sort_names(fresh) if settings.dataset.layout_version > 1 else sorted(fresh)
    return names, class_incremental.class_order(names, settings.split.order)


def _tasks_of_split(settings: Settings, sorting: Sorting, names: list[str], order: list[int]) -> Tasks:
    if settings.split.lists:
        raise UserError("split.lists names the images of tasks that are cut by classes. Drop it, or the other split.")
    moving = [key for key in ("pad", "flip", "resized_crop", "auto_augment") if getattr(settings.dataset.augment, key)]
    if settings.split.kind == "permuted" and moving:
        off = " ".join(f"dataset.augment.{key}={0 if key == 'pad' else 'false'}" for key in moving)
        raise UserError(f"Moving permuted pixels about would leave nothing to learn. Add {off}.")
    taken = split_factory(settings).options
    unused = [key for key in OFFERED if key not in taken and getattr(settings.split, key) != "all"]
    if keys := [f"split.{key}" for key in unused if f"split.{key}" in settings.origin.overridden]:
        sorting.notices.append(f"This split has no use for {' and '.join(keys)}.")
    if not settings.dataset.is_vetted:
        sorting.delivery.entries["group"] = sorting.delivery.entries["checksum"]
    return assigned_tasks(settings, sorting, names, order)


def _digest_of(tasks: list[Images]) -> str:
    """The first picture stands for any change of the pixels."""
    parts = (one for images in tasks for one in (images.checksums(), images.labels, images[:1].pixels()))
    return digest([checksum(one.numpy().tobytes()) for one in parts])


def _assign_classes(
    settings: Settings, sorting: Sorting, names: list[str], order: list[int]
) -> tuple[list[list[str]], list[int]]:
    """The new classes of each task, and the order as far as the tasks take it."""
    split, delivery = settings.split, sorting.delivery
    if split.tasks:
        raise UserError("split.tasks is for the other kinds of split. Set split.base and split.increment.")
    sizes = class_incremental.task_sizes(len(order), split, extending=bool(settings.inherited))
    learned = [names[index] for index in order[: sum(sizes)]]
    sorting.notices += class_incremental.notices(names, learned, sizes, split)
    if named := [name for name in learned if delivery.is_only_named(name)]:
        sorting.notices.append(f"These classes have no images, and are known by their names alone: {shortlist(named)}.")
    if bare := [name for name in learned if name not in named and not len(delivery.of(name, Role.TRAINED))]:
        raise UserError(
            f"These classes have only images that the run is scored on, or has forgotten: {shortlist(bare)}."
        )
    counts = class_counts(sorting.ledger, Role.SCORED, len(sorting.known))
    lacking = [name for name, count in zip(sorting.known, counts, strict=True) if not count] + learned
    if untested := [name for name in lacking if not len(delivery.of(name, Role.SCORED))]:
        if untested == learned and not settings.inherited:
            raise UserError(
                "No class has an image to test on that is no copy of a training image. Add other test images; or "
                "give each class two distinct pictures and no test split, so that some are held out."
            )
        sorting.notices.append(f"These classes have no test images and are not scored: {shortlist(untested)}.")
    delivery.number_classes(sorting.known + learned)
    return class_incremental.cut(learned, sizes), order[: sum(sizes)]


def _choose_images(settings: Settings, sorting: Sorting, classes: list[list[str]], lists: thinning.Lists) -> str:
    """Apply the shots and the calibration's hold-out. Returns the fingerprint of the first task's training images."""
    split, confidence, delivery = settings.split, settings.confidence, sorting.delivery
    first, *later = [[], sorting.known, *classes] if settings.inherited else classes
    if lists:
        thinning.keep_listed(delivery, lists, classes)
        later = []
    for names, shots in ((first, split.first_shots), ([name for task in later for name in task], split.shots)):
        if shots:
            seed = None if split.fixed_shots else settings.seed
            sides.keep_shots(delivery, [name for name in names if name in delivery.rows], shots, seed)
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
    return Tasks(names, order, sizes, [images[:0] for _ in sizes], test, ledger, found, [""] * len(sizes))


def _new_tasks(settings: Settings, sorting: Sorting, classes: list[list[str]], order: list[int]) -> Tasks:
    delivery, train, test, used = sorting.delivery, [], [], []
    for task, names in enumerate([sorting.known + classes[0], *classes[1:]], settings.inherited_tasks):
        rows = [delivery.of_classes(names, role) for role in (Role.TRAINED, Role.SCORED, Role.HELD_OUT)]
        if settings.protocol.single_pass:  # The rows are sorted by class, and no epoch will shuffle them.
            rows[0] = np.random.default_rng(derive_seed(settings.seed, "stream", task)).permutation(rows[0])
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
        task_names=[""] * len(classes),
    )


def _thin_out(scenario: Scenario, images_a_task: int) -> None:
    for task, size in enumerate(scenario.task_sizes):
        count = max(TRIAL_IMAGES, -(-images_a_task // max(size, 1)))
        scenario.train[task] = scenario.train[task].first_per_class(count)
        scenario.test[task] = scenario.test[task].first_per_class(TRIAL_IMAGES)
    scenario.warnings["trial_run"] = (
        f"trainer.fast_dev_run only tries the code, on a few batches and at most {TRIAL_IMAGES} scored images a class."
    )
