"""The tasks of a run: which classes each brings, and their training and test images."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import torch

from cil_lightning.data import findings, splits
from cil_lightning.data.cache import Decoded, cache_folder
from cil_lightning.data.images import Images
from cil_lightning.data.sources import Splits, hold_out, load_splits, load_test_split
from cil_lightning.errors import UserError, some
from cil_lightning.seeds import derive_seed
from cil_lightning.settings import GreyRange, Inherited, Settings
from cil_lightning.store.files import digest

NO_ROWS = np.empty(0, np.int64)
TRIAL_IMAGES = 5  # of a class, under trainer.fast_dev_run


@dataclass
class Curriculum:
    """An extension lists its parent's tasks first. They have no training images, and test images only if found."""

    class_names: list[str] = field(default_factory=list)
    class_order: list[int] = field(default_factory=list)
    task_sizes: list[int] = field(default_factory=list)
    train: list[Images] = field(default_factory=list)
    test: list[Images] = field(default_factory=list)
    test_fingerprints: list[str] = field(default_factory=list)
    # Of the pixels and class names, so moving or re-saving the files changes neither.
    fingerprint: str = ""
    first_task_fingerprint: str = ""
    grey_range: GreyRange = "auto"
    overview: list[str] = field(default_factory=list)  # the splits, and what was skipped
    notices: list[str] = field(default_factory=list)
    warnings: dict[str, str] = field(default_factory=dict)  # by kind

    def _add_task(self, names: list[str], train: Decoded, test: Decoded, test_fingerprint: str) -> None:
        self.train.append(_images(train, names, len(self.class_names)))
        self.test.append(_images(test, names, len(self.class_names)))
        self.test_fingerprints.append(test_fingerprint)
        self.class_names += names
        self.task_sizes.append(len(names))


def build_curriculum(settings: Settings) -> Curriculum:
    cache, split = cache_folder(settings.cache_dir), settings.split
    found = load_splits(settings.dataset, cache)
    train, test = found.train, found.test
    curriculum = Curriculum(fingerprint=digest([_fingerprint(data, sorted(data.rows)) for data in (train, test)]))
    for inherited in settings.inherited:
        _inherit(curriculum, inherited, test, cache)
    _check_classes(curriculum.class_names, train, test)
    if split.validation:
        train, test = hold_out(train, split.validation, "validation")
    curriculum.grey_range, curriculum.overview = found.grey_range, findings.split_lines(settings, found, train, test)

    names = splits.sort_names(train.rows) if settings.dataset.layout_version > 1 else sorted(train.rows)
    order = splits.class_order(names, split.order)
    sizes = splits.task_sizes(len(order), split, extending=bool(settings.inherited))
    order = order[: sum(sizes)]
    learned = [names[index] for index in order]
    curriculum.notices += splits.surprises(names, learned, sizes, split)
    if untested := [name for name in learned if not len(test.rows.get(name, NO_ROWS))]:
        if untested == learned and not settings.inherited:
            raise UserError("No class has an image to test on. Add test images, or a second image to each class.")
        curriculum.notices.append(f"These classes have no test images and are not scored: {some(untested)}.")
    first = 0 if settings.inherited else sizes[0]
    for part, shots in ((learned[:first], split.first_shots), (learned[first:], split.shots)):
        if shots:
            train = replace(train, rows=train.rows | {name: _draw(train, name, shots, settings.seed) for name in part})

    curriculum.first_task_fingerprint = _fingerprint(train, learned[: sizes[0]])
    offset = max(curriculum.class_order, default=-1) + 1
    curriculum.class_order += [offset + index for index in order]
    for task in _cut(learned, sizes):
        curriculum._add_task(task, train, test, _fingerprint(test, task))
    _note_faults(curriculum, settings, found, findings.twins(train, test, curriculum.class_names))
    if batches := int(settings.trainer.fast_dev_run):
        _thin_out(curriculum, batches * settings.train.batch_size)
    return curriculum


def _thin_out(curriculum: Curriculum, images_a_task: int) -> None:
    for task, size in enumerate(curriculum.task_sizes):
        curriculum.train[task] = curriculum.train[task].first_per_class(max(TRIAL_IMAGES, -(-images_a_task // size)))
        curriculum.test[task] = curriculum.test[task].first_per_class(TRIAL_IMAGES)
    curriculum.warnings["trial_run"] = (
        f"trainer.fast_dev_run only tries the code, on a few batches and at most {TRIAL_IMAGES} scored images a class."
    )


def _note_faults(curriculum: Curriculum, settings: Settings, found: Splits, twins: list[str]) -> None:
    if twins:
        scored = sum(map(len, curriculum.test))
        if settings.dataset.name != "custom" and len(twins) < findings.BENCHMARK_TWINS * scored:
            curriculum.notices.append(f"Of the scored images, {len(twins)} are also training images: {some(twins, 2)}.")
        else:
            curriculum.warnings["duplicate_images"] = findings.twins_message(twins, scored)
    if message := findings.misreading(settings.dataset, found):
        curriculum.warnings["misread_data"] = message


def _inherit(curriculum: Curriculum, inherited: Inherited, new_test: Decoded, cache: Path) -> None:
    """An old task is scored only on the very images that it had, or forgetting would compare unlike figures."""
    nothing, candidates = replace(new_test, rows={}), [new_test]
    with suppress(UserError, OSError):
        candidates.append(load_test_split(inherited.dataset.model_copy(update={"download": False}), cache))
    tasks = _cut(inherited.class_names, inherited.task_sizes)
    lost = []
    for task, wanted in zip(tasks, inherited.test_fingerprints, strict=True):
        found = next((data for data in candidates if _fingerprint(data, task) == wanted), nothing)
        curriculum._add_task(task, nothing, found, wanted)
        lost += task if found is nothing else []
    curriculum.class_order += inherited.class_order
    if lost:
        where = inherited.dataset.root
        curriculum.notices.append(f"Not scored, as their test images in {where} are gone or changed: {some(lost)}.")


def _check_classes(known: list[str], train: Decoded, test: Decoded) -> None:
    if repeated := sorted(set(known) & set(train.rows)):
        raise UserError(
            f"The run already knows these classes: {some(repeated)}. Remove or rename them in the new data."
        )
    if stray := [
        name for name, rows in test.rows.items() if len(rows) and name not in train.rows and name not in known
    ]:
        raise UserError(f"These classes have test images but no training images: {some(stray)}. Add or remove them.")


def _cut(names: list[str], sizes: list[int]) -> list[list[str]]:
    return [names[end - size : end] for size, end in zip(sizes, np.cumsum(sizes), strict=True)]


def _draw(data: Decoded, name: str, count: int, seed: int) -> np.ndarray:
    return np.sort(np.random.RandomState(derive_seed(seed, "shots", name)).permutation(data.rows[name])[:count])


def _images(data: Decoded, names: list[str], first_label: int) -> Images:
    rows = [data.rows.get(name, NO_ROWS) for name in names]
    labels = np.repeat(first_label + np.arange(len(names)), [len(found) for found in rows])
    return Images.of(data.pixels, torch.from_numpy(labels), np.concatenate(rows))


def _fingerprint(data: Decoded, names: list[str]) -> str:
    return digest([[name, data.checksums[data.rows.get(name, NO_ROWS)].tolist()] for name in names])
