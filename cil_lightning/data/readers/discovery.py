"""The one owner of a data set's layout. Every image below the root is used, reported as skipped, or refused by name."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from more_itertools import partition

from cil_lightning.common.errors import UserError, shortlist
from cil_lightning.config.settings import Dataset
from cil_lightning.data.listing import FoundSplit
from cil_lightning.data.pictures.files import find_files, is_junk, is_picture
from cil_lightning.data.pictures.own_outputs import holds_predictions
from cil_lightning.data.readers.earlier import version1, version2
from cil_lightning.data.readers.folders import AS_CLASSES, EXPECTED, Folder, read_folders
from cil_lightning.data.readers.published.by_hand import missing_advice, read_as_published
from cil_lightning.data.readers.published.official import is_bundled, read_official
from cil_lightning.data.readers.split_names import SCORING, TRAINING
from cil_lightning.data.readers.tables.label_table import BY_FOLDERS
from cil_lightning.data.readers.tables.manifests import Manifests, read_manifests
from cil_lightning.data.readers.tables.matching import PictureIndex

TableReader = Callable[[Path, list[Path], list[Path], Dataset], Manifests]
ARCHIVES = (".7z", ".bz2", ".gz", ".rar", ".tar", ".tgz", ".xz", ".zip", ".zst")


@dataclass
class Layout:
    """The splits that a run uses, and what it leaves out."""

    train: FoundSplit
    test: FoundSplit | None  # None if it has to be held out
    skipped: list[str]
    manifests: Manifests


@dataclass
class Scan:
    """All that was found below a data set's root."""

    parts: list[FoundSplit]
    present: list[Path] = field(default_factory=list)  # the files that hold images, and links that lead nowhere
    unread: list[Path] = field(default_factory=list)  # all other files
    manifests: Manifests = field(default_factory=Manifests)
    outputs: list[Path] = field(default_factory=list)  # our own


def discover(options: Dataset, by_name: bool = False) -> Layout:
    """With `by_name`, a class's folder may be empty, and a delivery may be only `dataset.named_classes`."""
    if by_name and options.named_classes and options.root is None and not (options.options or is_bundled(options)):
        return Layout(FoundSplit.of("train", "dataset.named_classes", [], None), None, [], Manifests())
    found = _scan(options)
    train, test = _preferred(found.parts, TRAINING), _preferred(found.parts, SCORING)
    if by_name and train is None:
        train = next((part for part in found.parts if part.word in TRAINING and part.empty_classes), None)
    spare = [part for part in found.parts if part is not test and part.word in SCORING]
    _refuse_unusable(train, test)
    if options.domain_column and train and train.listing and not train.listing.domains:
        raise UserError(
            f"No table in {options.root} has a column '{options.domain_column}'. Check dataset.domain_column."
        )
    if found.manifests.parts and not any(part.word in TRAINING for part in found.parts):
        sources = shortlist(part.source for part in found.parts)
        raise UserError(f"{sources} lists no training images. List those in train.txt or train.csv. {BY_FOLDERS}")
    unplaced = _unplaced([part for part in (train, test, *spare) if part], found, options)
    if train is None:
        lacking = "training files" if options.format == "parquet" else "class folders with training images"
        chosen = " of the classes in dataset.classes" if options.classes else ""
        raise UserError(
            f"{options.root} holds no {lacking}{chosen}. {_unread_advice(found.unread) or _expected(options)}"
        )
    if lacking_images := [folder for folder in train.empty_classes if not (by_name and _is_empty(folder))]:
        inside = [file for file in found.unread if any(map(file.is_relative_to, lacking_images))]
        cure = _unread_advice(inside) or "Add images, or remove the folders."
        raise UserError(f"These classes have no images: {shortlist(lacking_images)}. {cure}")
    if test is None and (empty := [part.source for part in spare if part.listing]):
        raise UserError(f"{shortlist(empty)} in {options.root} holds no test images. Add some, or remove it.")
    if test and options.layout_version > 1 and (both := sorted(set(train.files) & set(test.files))):
        cure = "Keep each in one, or name the lists to read in dataset.tables."
        raise UserError(f"These files are in both {train.source} and {test.source}: {shortlist(both)}. {cure}")
    skipped = [
        f"{part.source}, as {'the run is scored on another split' if part.listing else 'it has no labels'}"
        for part in spare
    ]
    for part in filter(None, (train, test)) if options.format == "parquet" else ():
        totals = [int(match[1]) for file in part.files if (match := re.search(r"-\d+-of-(\d+)", file.name))]
        if totals and len(totals) < max(totals):
            skipped.append(f"{max(totals) - len(totals)} of the {max(totals)} {part.word} shards, which are missing")
    if unplaced:
        skipped.append(f"what fits no class or split: {shortlist(unplaced)}")
    if advice := _unread_advice(found.unread):
        skipped.append(f"what is packed. {advice}")
    if kinds := Counter(file.suffix.lower() or "without a suffix" for file in found.unread):
        skipped.append(f"other files ({shortlist(f'{count} {kind}' for kind, count in kinds.most_common())})")
    return Layout(train, test, skipped + _passed_over(found), found.manifests)


def discover_for_scoring(options: Dataset) -> tuple[FoundSplit, list[str]]:
    """The test split if there is one, and otherwise all the labelled images; and what that skips."""
    found = _scan(options, training=False)
    others = [part for part in found.parts if part.word in SCORING]
    chosen = _preferred(found.parts, SCORING) or (None if others else _preferred(found.parts, TRAINING))
    _refuse_unusable(chosen)
    unplaced = _unplaced(found.parts, found, options)
    if chosen is None:
        advice = _unread_advice(found.unread) or _expected(options)
        raise UserError(f"{options.root} holds no labelled images to score. {advice}")
    skipped = [part.source for part in found.parts if part is not chosen] + _passed_over(found)
    return chosen, skipped + [f"what fits no class or split: {shortlist(unplaced)}"] * bool(unplaced)


def _is_empty(folder: Path) -> bool:
    """Anything in it may have been meant as its images."""
    return all(is_junk(path.name) for path in folder.iterdir())


def _refuse_unusable(*parts: FoundSplit | None) -> None:
    for part in parts:
        if part and part.refusal:
            raise UserError(part.refusal)


def _unread_advice(files: list[Path]) -> str | None:
    """What to do about files that are not read but may hold pictures, if there are any."""
    if archives := [file for file in files if file.suffix.lower() in ARCHIVES]:
        return f"Archives are not read, so unpack each into a folder of its own name: {shortlist(archives, 3)}."
    if any(file.suffix == ".parquet" for file in files):
        return "For Parquet files add dataset.format=parquet."
    return None


def _passed_over(found: Scan) -> list[str]:
    return found.manifests.skipped + [f"what cil_lightning wrote: {shortlist(found.outputs, 5)}"] * bool(found.outputs)


def _unplaced(used: list[FoundSplit], found: Scan, options: Dataset) -> list[Path]:
    placed = {file for part in used for file in part.files}
    unplaced = [file for file in found.present if file not in placed]
    if unplaced and not options.skip_unplaced:
        raise UserError(_unplaced_message(unplaced, used, found, options))
    return unplaced


def _scan(options: Dataset, training: bool = True) -> Scan:
    """Without `training`, a reader may leave the training images unlisted."""
    if options.format == "custom":
        from cil_lightning.data.readers.torch_dataset import read_torch_dataset

        return Scan(read_torch_dataset(options))
    if options.root is None and not is_bundled(options):
        raise UserError(f"dataset={options.name} needs dataset.root=<the folder of your images>.")
    root = Path(options.root or "")
    if options.format == "official":
        return Scan(read_official(root, options, training))
    if not root.exists():
        raise UserError(f"The data folder {root} does not exist. {missing_advice(options.name)}")
    if published := read_as_published(root, options.name):
        return Scan(*published)
    if options.format == "folder" and (root.is_file() or any(root.glob("*.parquet"))):
        advice = _unread_advice([root, *root.glob("*.parquet")]) or "Give the folder that holds it and the pictures."
        raise UserError(f"{root} is not a folder of class folders. {advice}")
    return READERS[options.format, options.layout_version](root, options)


def _parquet(root: Path, options: Dataset) -> Scan:
    from cil_lightning.data.readers.parquet import read_parquet

    tables, dangling = _parquet_files(root)
    return Scan(read_parquet(root, tables, options), tables + dangling)


def _parquet_files(root: Path) -> tuple[list[Path], list[Path]]:
    """The tables, and the links that lead nowhere."""
    files = [root] if root.is_file() else sorted(find_files(root))
    return [file for file in files if file.suffix == ".parquet" or file == root], [
        file for file in files if not file.exists()
    ]


def _folder(root: Path, options: Dataset, read_tables: TableReader) -> Scan:
    passed: list[Path] = []
    others, pictures = map(list, partition(is_picture, sorted(find_files(root, passed.append))))
    dangling, others = map(list, partition(Path.exists, others))
    others, predictions = map(
        list, partition(lambda one: one.suffix.lower() == ".csv" and holds_predictions(one), others)
    )
    has_no_tables = options.layout != "auto" or (not pictures and _unread_advice(others))
    manifests = Manifests() if has_no_tables else read_tables(root, pictures, others, options)
    return Scan(
        parts=manifests.parts or read_folders(Folder(root, pictures), options),
        present=pictures + dangling,
        unread=[file for file in others if file not in manifests.files],
        manifests=manifests,
        outputs=predictions + [path for path in passed if not is_junk(path.name)],
    )


def _tables(root: Path, pictures: list[Path], others: list[Path], options: Dataset) -> Manifests:
    return read_manifests(PictureIndex(root, pictures), others, options)


# By `dataset.format` and `dataset.layout_version`.
READERS: dict[tuple[str, int], Callable[[Path, Dataset], Scan]] = {
    ("folder", 3): partial(_folder, read_tables=_tables),
    ("parquet", 3): _parquet,
    ("folder", 2): partial(_folder, read_tables=version2.manifests_then),
    ("parquet", 2): _parquet,
    ("folder", 1): lambda root, options: Scan(version1.read_folders(root, options)),
    ("parquet", 1): lambda root, options: Scan(version1.read_parquet(root, _parquet_files(root)[0], options)),
}


def _preferred(parts: list[FoundSplit], words: tuple[str, ...]) -> FoundSplit | None:
    """Of the labelled parts, the one with the best word; and of test/ and test_hard/, the first."""
    usable = [part for part in parts if part.word in words and part.listing and part.listing.classes]
    if not usable:
        return None
    word = min((part.word for part in usable), key=words.index)
    rivals = [part for part in usable if part.word == word]
    best = rivals if len(rivals) == 1 else [part for part in rivals if Path(part.source).name.lower() == word]
    if len(best) != 1:
        raise UserError(
            f"{shortlist(part.source for part in rivals)} could each be the {word} split. Name one '{word}'."
        )
    return best[0]


def _expected(options: Dataset) -> str:
    return "Expected train*.parquet, and test*.parquet if any." if options.format == "parquet" else EXPECTED


def _unplaced_message(unplaced: list[Path], used: list[FoundSplit], found: Scan, options: Dataset) -> str:
    cure = "pass dataset.skip_unplaced=true to go on without them"
    if dangling := [file for file in unplaced if not file.exists()]:
        return f"These links lead nowhere: {shortlist(dangling)}. Mend or remove them, or {cure}."
    by_folder: dict[Path, list[Path]] = {}
    for file in unplaced:
        by_folder.setdefault(file.parent, []).append(file)
    lines = [shortlist(files, 2) for files in by_folder.values()]
    listed = "".join(f"\n  {line}" for line in lines[:10]) + f"\n  and {len(lines) - 10} more folders" * (
        len(lines) > 10
    )
    read = shortlist(part.source for part in used if part.files)
    read = f", which was read from {read}" if read else ""
    hints = [_expected(options)]
    if found.manifests.parts:
        hints = [f"To read other tables, name them in dataset.tables. {BY_FOLDERS}"]
    elif tables := [file.name for file in found.outputs if file.suffix == ".csv" and holds_predictions(file)]:
        hints += [
            f"{shortlist(tables, 3)} holds predictions. To use them as labels, check them and delete the confidence."
        ]
    elif tables := [file.name for file in found.unread if file.suffix.lower() in (".csv", ".tsv", ".jsonl")]:
        hints += [f"To use {shortlist(tables, 3)}, name it in dataset.tables."]
    elif options.format == "folder" and len(found.parts) > 1:
        hints += [AS_CLASSES]
    return (
        f"These {len(unplaced)} files are in no class or split of {options.root}{read}:{listed}\n"
        f"Move or list them, or {cure}. {' '.join(hints)}"
    )
