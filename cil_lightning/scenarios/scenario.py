"""The tasks of a run: which classes each brings, and their training and test images."""

from dataclasses import dataclass, field

import numpy as np
import torch

from cil_lightning.common.errors import UserError, shortlist
from cil_lightning.common.files import digest
from cil_lightning.config.settings import GreyRange, Settings
from cil_lightning.data.cache import cache_folder
from cil_lightning.data.images import Images
from cil_lightning.data.splits import load_splits
from cil_lightning.scenarios import class_incremental, sides, summary
from cil_lightning.scenarios.delivery import Delivery, fingerprint_of
from cil_lightning.scenarios.fingerprinted import with_fingerprinted_tasks
from cil_lightning.scenarios.former_names import classes_after
from cil_lightning.scenarios.ledger import Ledger, Past, Role, class_counts, entries, having
from cil_lightning.scenarios.old_images import OldImages
from cil_lightning.scenarios.sorting import Sorting

TRIAL_IMAGES = 5  # of a class, under trainer.fast_dev_run


@dataclass
class Scenario:
    """An extension lists its parent's tasks first. They have no training images, and test images only if found.

    Further images of the parent's classes go with the extension's first task, which may then bring no class.
    """

    past: Past
    class_names: list[str] = field(default_factory=list)
    class_order: list[int] = field(default_factory=list)
    task_sizes: list[int] = field(default_factory=list)
    train: list[Images] = field(default_factory=list)
    test: list[Images] = field(default_factory=list)
    held_out: Images | None = None  # training images that serve only to calibrate the confidence
    ledger: Ledger = field(default_factory=entries)  # of every task
    at_hand: np.ndarray = field(default_factory=lambda: np.empty(0, bool))  # which of its scored entries are in `test`
    withdrawn: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))  # checksums, learned under old labels
    revisited: list[str] = field(default_factory=list)  # the parent's classes that have training images
    # Of the pixels and class names, so moving or re-saving the files changes neither.
    fingerprint: str = ""
    first_task_fingerprint: str = ""
    grey_range: GreyRange = "auto"
    overview: list[str] = field(default_factory=list)  # the splits, and what was skipped
    notices: list[str] = field(default_factory=list)
    warnings: dict[str, str] = field(default_factory=dict)  # by kind

    def as_ledger(self, features_kept: bool) -> Ledger:
        """As the finished run will have it."""
        ledger = self.ledger.copy()
        ledger["has_features"][having(ledger, Role.SCORED)] = features_kept & (
            self.at_hand | self.scored["has_features"]
        )
        return ledger

    @property
    def scored(self) -> Ledger:
        return self.ledger[having(self.ledger, Role.SCORED)]

    @property
    def training_counts(self) -> list[int]:
        """Of each class, over all deliveries."""
        return class_counts(self.ledger, Role.TRAINED, len(self.class_names))


def build_scenario(settings: Settings, past: Past | None = None) -> Scenario:
    cache, split, history = cache_folder(settings.cache_dir), settings.split, settings.inherited
    scenario, found = Scenario(past or Past(entries())), load_splits(settings.dataset, cache)
    scenario.class_names, scenario.class_order, scenario.task_sizes = classes_after(history)
    known, delivery = list(scenario.class_names), Delivery(found.train, found.test)
    old = OldImages(delivery.images, settings.dataset, (one.dataset for one in history), cache)
    ledger = with_fingerprinted_tasks(scenario.past.ledger, history, known, delivery, old)
    sorting = Sorting(settings, delivery, known, scenario.past, ledger)
    sorting.name_classes(found.layout)
    sorting.split(old)
    scenario.past, scenario.withdrawn, scenario.notices = sorting.past, sorting.withdrawn, sorting.notices
    scenario.fingerprint, scenario.grey_range = delivery.fingerprint(settings.dataset.is_vetted), found.grey_range
    test_images = delivery.count(Role.SCORED)
    if split.validation:
        delivery.roles[delivery.roles == Role.SCORED] = Role.UNUSED
        sides.hold_out(delivery, delivery.rows, split.validation, "validation", sorting.free)
    on_offer = [delivery.count(Role.TRAINED), delivery.count(Role.SCORED)]

    tasks = _add_classes(scenario, settings, delivery)
    first, later = ([], [known, *tasks]) if history else (tasks[0], tasks[1:])
    for names, shots in ((first, split.first_shots), ([name for task in later for name in task], split.shots)):
        if shots:
            sides.keep_shots(delivery, [name for name in names if name in delivery.rows], shots, settings.seed)
    scenario.first_task_fingerprint = fingerprint_of(delivery.checksums_of(tasks[0], Role.TRAINED))
    if settings.confidence.calibration == "held_out":
        sides.hold_out_for_calibration(delivery, settings.confidence.held_out, sorting.free)
        scenario.first_task_fingerprint = digest([scenario.first_task_fingerprint, settings.confidence.held_out])
    if not settings.dataset.is_vetted:
        sides.skip_known(delivery, sorting.ledger)
        delivery.entries["group"] = delivery.entries["checksum"]
    scenario.revisited = [name for name in known if len(delivery.of(name, Role.TRAINED))]

    _add_old_images(scenario, settings, sorting.ledger, old)
    _add_new_images(scenario, settings, delivery, [known + tasks[0], *tasks[1:]])
    summary.note_faults(scenario.notices, scenario.warnings, settings, found, delivery, scenario.class_names)
    if batches := int(settings.trainer.fast_dev_run):
        _thin_out(scenario, batches * settings.train.batch_size)
    used = [sum(map(len, images[settings.inherited_tasks :])) for images in (scenario.train, scenario.test)]
    scenario.overview = summary.split_lines(settings, found, on_offer, used, test_images)
    if scenario.held_out is not None:
        scenario.overview.append(f"  Held out {len(scenario.held_out):,} images, to calibrate the confidence")
    return scenario


def _add_classes(scenario: Scenario, settings: Settings, delivery: Delivery) -> list[list[str]]:
    """Returns the new classes of each task."""
    split, fresh = settings.split, delivery.trainable - set(scenario.class_names)
    names = class_incremental.sort_names(fresh) if settings.dataset.layout_version > 1 else sorted(fresh)
    order = class_incremental.class_order(names, split.order)
    sizes = class_incremental.task_sizes(len(order), split, extending=bool(settings.inherited))
    learned = [names[index] for index in order[: sum(sizes)]]
    scenario.notices += class_incremental.notices(names, learned, sizes, split)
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
        scenario.notices.append(f"These classes have no test images and are not scored: {shortlist(untested)}.")
    offset = max(scenario.class_order, default=-1) + 1
    scenario.class_order += [offset + index for index in order[: sum(sizes)]]
    scenario.class_names += learned
    scenario.task_sizes += sizes
    delivery.number_classes(scenario.class_names)
    return class_incremental.cut(learned, sizes)


def _add_old_images(scenario: Scenario, settings: Settings, ledger: Ledger, old: OldImages) -> None:
    scored = ledger[having(ledger, Role.SCORED)]
    needed = ~scored["has_features"] | (settings.confidence.calibration != "cross_validation")
    images, found = old.find(scored, needed)
    scenario.ledger, scenario.at_hand = ledger, found
    for task in range(settings.inherited_tasks):
        scenario.train.append(images[:0])
        scenario.test.append(images[torch.from_numpy(scored["task"][found] == task)])


def _add_new_images(scenario: Scenario, settings: Settings, delivery: Delivery, tasks: list[list[str]]) -> None:
    used = []
    for task, names in enumerate(tasks, settings.inherited_tasks):
        train, test, held = (delivery.of_classes(names, role) for role in (Role.TRAINED, Role.SCORED, Role.HELD_OUT))
        scenario.train.append(delivery.labelled(train))
        scenario.test.append(delivery.labelled(test))
        used.append(np.sort(np.concatenate([train, test, held])))
        delivery.entries["task"][used[-1]] = task
    new = delivery.entries[np.concatenate(used)]
    scenario.ledger = np.append(scenario.ledger, new)
    scenario.at_hand = np.append(scenario.at_hand, np.ones(int((new["role"] == Role.SCORED).sum()), bool))
    if settings.confidence.calibration == "held_out":
        scenario.held_out = delivery.labelled(delivery.of_classes(scenario.class_names, Role.HELD_OUT))


def _thin_out(scenario: Scenario, images_a_task: int) -> None:
    for task, size in enumerate(scenario.task_sizes):
        count = max(TRIAL_IMAGES, -(-images_a_task // max(size, 1)))
        scenario.train[task] = scenario.train[task].first_per_class(count)
        scenario.test[task] = scenario.test[task].first_per_class(TRIAL_IMAGES)
    scenario.warnings["trial_run"] = (
        f"trainer.fast_dev_run only tries the code, on a few batches and at most {TRIAL_IMAGES} scored images a class."
    )
