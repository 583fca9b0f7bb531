"""The tasks of a run: which classes each brings, and their training and test images."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import torch

from cil_lightning.data import delivery, findings, former_names, splits
from cil_lightning.data.cache import Decoded, cache_folder
from cil_lightning.data.images import Images, as_integers
from cil_lightning.data.renaming import Renaming
from cil_lightning.data.sources import Splits, hold_out, load_splits, load_test_split
from cil_lightning.errors import UserError, some
from cil_lightning.seeds import derive_seed
from cil_lightning.settings import GreyRange, Inherited, Settings
from cil_lightning.store.files import digest

NO_ROWS = np.empty(0, np.int64)
TRIAL_IMAGES = 5  # of a class, under trainer.fast_dev_run
MOST_HELD_OUT = 50  # of a class, for calibration


@dataclass
class Curriculum:
    """An extension lists its parent's tasks first. They have no training images, and test images only if found.

    Further images of the parent's classes go with the extension's first task, which may then bring no class.
    """

    class_names: list[str] = field(default_factory=list)
    class_order: list[int] = field(default_factory=list)
    task_sizes: list[int] = field(default_factory=list)
    train: list[Images] = field(default_factory=list)
    test: list[Images] = field(default_factory=list)
    test_fingerprints: list[str] = field(default_factory=list)
    test_checksums: list[dict[str, str]] = field(default_factory=list)  # packed, of each task's classes
    revisited: list[str] = field(default_factory=list)  # the parent's classes that have training images
    retested: list[str] = field(default_factory=list)  # those of them that also have further test images
    held_out: Images | None = None  # training images that serve only to calibrate the confidence
    # Of the pixels and class names, so moving or re-saving the files changes neither.
    fingerprint: str = ""
    first_task_fingerprint: str = ""
    grey_range: GreyRange = "auto"
    overview: list[str] = field(default_factory=list)  # the splits, and what was skipped
    notices: list[str] = field(default_factory=list)
    warnings: dict[str, str] = field(default_factory=dict)  # by kind

    def hold_out_for_calibration(self, share: float) -> None:
        """By their checksums, so that no seed and no class order changes them."""
        held = []
        for task, images in enumerate(self.train):
            order = images.checksums().argsort(stable=True)
            quotas = (images.counts(len(self.class_names)).double() * share + 1e-9).long().clamp_max(MOST_HELD_OUT)
            chosen = (images[order].places_in_class() < quotas[images.labels[order]])[order.argsort()]
            self.train[task] = images[~chosen]
            held.append(images[chosen])
        self.held_out = Images.joined(held)
        self.first_task_fingerprint = digest([self.first_task_fingerprint, share])
        self.overview.append(f"  Of those for training, {len(self.held_out):,} only calibrate the confidence")

    def _add_task(self, names: list[str], more: list[str], train: Decoded, test: Decoded, fingerprint: str) -> None:
        """`more` names the known classes whose images go with it."""
        self.class_names += names
        labels = [self.class_names.index(name) for name in more]
        labels += range(len(self.class_names) - len(names), len(self.class_names))
        self.train.append(images_of(train, more + names, labels))
        self.test.append(images_of(test, more + names, labels))
        self.test_fingerprints.append(fingerprint)
        scored = [name for name in more + names if name in test.rows]
        self.test_checksums.append({name: delivery.packed(test.checksums[test.rows[name]]) for name in scored})
        self.task_sizes.append(len(names))

    def _unscored(self, data: Decoded, names: list[str], history: list[Inherited]) -> Decoded:
        """Without those images of the named classes that were set aside to score an earlier task."""
        if not names:
            return data
        recorded = delivery.unpacked(text for one in history for task in one.test_checksums for text in task.values())
        scored, rows = torch.cat([as_integers(recorded), *(one.checksums() for one in self.test)]), dict(data.rows)
        for name in rows.keys() & names:
            rows[name] = rows[name][~torch.isin(as_integers(data.checksums[rows[name]]), scored).numpy()]
        return replace(data, rows=rows)

    def _rename(self, renamed: dict[str, str | None]) -> None:
        change = Renaming(self.class_names, self.task_sizes, renamed)
        self.class_names, self.task_sizes = change.names, change.task_sizes
        self.class_order = [self.class_order[label] for label in change.firsts]
        self.test = [images.with_labels(change.labels[images.labels]) for images in self.test]


def build_curriculum(settings: Settings) -> Curriculum:
    cache, split, history = cache_folder(settings.cache_dir), settings.split, settings.inherited
    known = _known_classes(history)
    renamed = [name for name, now in former_names.fates(history).items() if now is not None]
    found = load_splits(settings.dataset, cache, known + renamed)
    train, test = found.train, found.test
    curriculum = Curriculum(fingerprint=digest([_fingerprint(data, sorted(data.rows)) for data in (train, test)]))
    for step in range(len(history)):
        _inherit(curriculum, history, step, found, cache)
    train, test = _set_against_history(curriculum, history, train, test)
    if split.validation:
        train, test = hold_out(train, split.validation, "validation")
    again = [name for name in known if name in train.rows]
    curriculum.revisited = [name for name in again if len(train.rows[name])]
    curriculum.retested = [name for name in again if len(test.rows.get(name, NO_ROWS))]
    curriculum.grey_range, on_offer = found.grey_range, train

    fresh = train.rows.keys() - set(known)
    names = splits.sort_names(fresh) if settings.dataset.layout_version > 1 else sorted(fresh)
    order = splits.class_order(names, split.order)
    sizes = splits.task_sizes(len(order), split, extending=bool(settings.inherited))
    order = order[: sum(sizes)]
    learned = [names[index] for index in order]
    curriculum.notices += splits.surprises(names, learned, sizes, split) + delivery.name_notices(
        learned, known, history
    )
    if untested := [name for name in learned if not len(test.rows.get(name, NO_ROWS))]:
        if untested == learned and not settings.inherited:
            raise UserError("No class has an image to test on. Add test images, or a second image to each class.")
        curriculum.notices.append(f"These classes have no test images and are not scored: {some(untested)}.")
    first = 0 if settings.inherited else sizes[0]
    for part, shots in ((learned[:first], split.first_shots), (learned[first:] + again, split.shots)):
        if shots:
            train = replace(train, rows=train.rows | {name: _draw(train, name, shots, settings.seed) for name in part})

    curriculum.first_task_fingerprint = _fingerprint(train, learned[: sizes[0]])
    offset = max(curriculum.class_order, default=-1) + 1
    curriculum.class_order += [offset + index for index in order]
    for index, task in enumerate(_cut(learned, sizes)):
        more, retested = ([], []) if index else (again, curriculum.retested)
        curriculum._add_task(task, more, train, test, _fingerprint(test, retested + task))
    _note_faults(curriculum, settings, found, findings.twins(train, test, curriculum.class_names))
    if batches := int(settings.trainer.fast_dev_run):
        _thin_out(curriculum, batches * settings.train.batch_size)
    used = [sum(map(len, tasks[settings.inherited_tasks :])) for tasks in (curriculum.train, curriculum.test)]
    curriculum.overview = findings.split_lines(settings, found, on_offer, test, used)
    if settings.confidence.calibration == "held_out":
        curriculum.hold_out_for_calibration(settings.confidence.held_out)
    return curriculum


def _known_classes(history: list[Inherited]) -> list[str]:
    names: list[str] = []
    for inherited in history:
        names = Renaming(names + inherited.class_names, [], inherited.renamed).names
    return names


def _thin_out(curriculum: Curriculum, images_a_task: int) -> None:
    for task, size in enumerate(curriculum.task_sizes):
        count = max(TRIAL_IMAGES, -(-images_a_task // max(size, 1)))
        curriculum.train[task] = curriculum.train[task].first_per_class(count)
        curriculum.test[task] = curriculum.test[task].first_per_class(TRIAL_IMAGES)
    curriculum.warnings["trial_run"] = (
        f"trainer.fast_dev_run only tries the code, on a few batches and at most {TRIAL_IMAGES} scored images a class."
    )


def _note_faults(curriculum: Curriculum, settings: Settings, found: Splits, twins: list[str]) -> None:
    if twins:
        scored = sum(map(len, curriculum.test))
        if settings.dataset.benchmark and len(twins) < findings.BENCHMARK_TWINS * scored:
            curriculum.notices.append(f"Of the scored images, {len(twins)} are also training images: {some(twins, 2)}.")
        else:
            curriculum.warnings["duplicate_images"] = findings.twins_message(twins, scored)
    if message := findings.misreading(settings.dataset, found):
        curriculum.warnings["misread_data"] = message


def _inherit(curriculum: Curriculum, history: list[Inherited], step: int, new: Splits, cache: Path) -> None:
    """An old task is scored only on the very images that it had, or forgetting would compare unlike figures."""
    inherited, nothing, candidates = history[step], replace(new.test, rows={}), [new.test]
    with suppress(UserError, OSError):
        if inherited.task_sizes:
            candidates.append(load_test_split(inherited.dataset.model_copy(update={"download": False}), cache))
    tasks = _cut(inherited.class_names, inherited.task_sizes)
    lost = []
    for index, (task, wanted) in enumerate(zip(tasks, inherited.test_fingerprints, strict=True)):
        more = [] if index else inherited.revisited
        remaining = [name for name in more + task if former_names.present_name(name, history[step:]) is not None]
        if inherited.test_checksums:
            each = {name: text for name, text in inherited.test_checksums[index].items() if name in remaining}
            matches = (delivery.located(data, each) for data in (*candidates, new.train))
        else:
            unscored = (curriculum._unscored(data, more, history[:step]) for data in candidates)
            matches = (data for data in unscored if _fingerprint(data, more + task) == wanted)
        found = next(filter(None, matches), nothing)
        curriculum._add_task(task, more, nothing, found, wanted)
        lost += remaining if found is nothing else []
    curriculum.class_order += inherited.class_order
    if inherited.renamed:
        curriculum._rename(inherited.renamed)
    if lost:
        where = inherited.dataset.root
        curriculum.notices.append(f"Not scored, as their test images in {where} are gone or changed: {some(lost)}.")


def _set_against_history(
    curriculum: Curriculum, history: list[Inherited], train: Decoded, test: Decoded
) -> tuple[Decoded, Decoded]:
    """The images under their classes' present names, without those that earlier tasks have or none will take."""
    known, notices = curriculum.class_names, curriculum.notices
    names = former_names.translations(train.rows | test.rows, known, history)
    notices += [f"The images of {old} count as {new}, as that class is now called." for old, new in names.items()]
    delivered, test = (delivery.relabelled(data, names) for data in (train, test))
    _refuse_untrained(known, delivered, test)
    train, test = (curriculum._unscored(data, known, history) for data in (delivered, test))
    if left := sum(len(delivered.rows[name]) - len(rows) for name, rows in train.rows.items()):
        notices.append(f"Not trained on: {left:,} images that earlier tasks are scored on.")
    if idle := [name for name, rows in test.rows.items() if len(rows) and name not in train.rows]:
        count = sum(len(test.rows[name]) for name in idle)
        notices.append(f"Not scored: {count:,} new test images of classes with no new training images: {some(idle)}.")
    return train, replace(test, rows={name: rows for name, rows in test.rows.items() if name not in idle})


def _refuse_untrained(known: list[str], train: Decoded, test: Decoded) -> None:
    if stray := [
        name for name, rows in test.rows.items() if len(rows) and name not in train.rows and name not in known
    ]:
        raise UserError(f"These classes have test images but no training images: {some(stray)}. Add or remove them.")


def _cut(names: list[str], sizes: list[int]) -> list[list[str]]:
    return [names[end - size : end] for size, end in zip(sizes, np.cumsum(sizes), strict=True)]


def _draw(data: Decoded, name: str, count: int, seed: int) -> np.ndarray:
    return np.sort(np.random.RandomState(derive_seed(seed, "shots", name)).permutation(data.rows[name])[:count])


def images_of(data: Decoded, names: list[str], labels: list[int]) -> Images:
    by_class = [data.rows.get(name, NO_ROWS) for name in names]
    rows = np.concatenate([NO_ROWS, *by_class])
    images = Images.of(data.pixels, torch.from_numpy(np.repeat(labels, list(map(len, by_class)))), rows)
    images.known_checksums = as_integers(data.checksums[rows])
    return images


def _fingerprint(data: Decoded, names: list[str]) -> str:
    return digest([[name, data.checksums[data.rows.get(name, NO_ROWS)].tolist()] for name in names])
