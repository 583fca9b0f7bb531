"""Data sets whose labels and splits stand in files beside the images."""

import os
from collections import defaultdict
from itertools import combinations
from pathlib import Path

from cil_lightning.data.layouts.labels import all_unlabelled, class_name
from cil_lightning.data.layouts.manifest_files import Entry, read_cub, read_table, read_text_list
from cil_lightning.data.layouts.split_names import SCORING, TRAINING, split_word, tokens
from cil_lightning.data.listing import Part, clean_name
from cil_lightning.data.pictures import SUFFIXES
from cil_lightning.errors import UserError, some
from cil_lightning.settings import Dataset

# A manifest's name consists of these and a split's word, unlike test_predictions.csv.
NAME_TOKENS = {"annotations", "data", "files", "images", "labels", "list", "metadata", "set", "split"}
Located = list[tuple[Entry, Path]]


def read_manifests(
    root: Path, pictures: list[Path], others: list[Path], options: Dataset
) -> tuple[list[Part], list[Path]]:
    """The parts and the files that they were read from. No parts if no file gives labels or splits."""
    known = {_key(name): picture for picture in pictures for name in (picture.with_suffix(""), picture)}
    manifests = {
        file: _locate(entries, file, root, known) for file, entries in _parse(others, pictures, options).items()
    }
    manifests = {file: located for file, located in manifests.items() if _lists_pictures(located)}
    everything = [(file, entry, path) for file, located in manifests.items() for entry, path in located]
    # Captions, say, beside class folders.
    if all(
        entry.label in (None, "") and entry.split is None and not split_word(file.stem) for file, entry, _ in everything
    ):
        if everything and options.label_column:
            raise UserError(f"{some(manifests)} has no labels in the column '{options.label_column}'.")
        return [], []
    by_folder = _words_of_folders([path for _, _, path in everything])
    groups: dict[str, Located] = defaultdict(list)
    sources: dict[str, set[str]] = defaultdict(set)
    for file, entry, path in everything:
        word = _written_split(entry) or split_word(file.stem) or by_folder.get(path, None if by_folder else "train")
        if word:
            groups[word].append((entry, path))
            sources[word].add(file.relative_to(root).as_posix())
    by_parent = len({path.parent.name for _, _, path in everything} - {"images", *TRAINING, *SCORING}) > 1
    _refuse_crossed_labels(groups)
    parts = [_part(word, some(sorted(sources[word]), 3), group, by_parent, options) for word, group in groups.items()]
    return parts, list(manifests)


def is_manifest_name(file: Path) -> bool:
    words = tokens(file.stem)
    return bool(words) and all(word in NAME_TOKENS or split_word(word) for word in words)


def _parse(files: list[Path], pictures: list[Path], options: Dataset) -> dict[Path, list[Entry]]:
    if cub := [file for file in files if file.name == "image_class_labels.txt"]:
        return {cub[0].with_name("train_test_split.txt"): read_cub(cub[0].parent)}
    named = [file for file in files if is_manifest_name(file)]
    folder_of = {name: path.parent.name for path in pictures if named for name in (path.name, path.stem)}
    tables = {
        file: read_table(file, options, folder_of)
        for file in named
        if file.suffix.lower() in (".csv", ".tsv", ".jsonl")
    }
    if any(entry.label not in (None, "") for entries in tables.values() for entry in entries):
        return tables
    return tables | {file: read_text_list(file) for file in named if file.suffix.lower() == ".txt"}


def _key(path: Path) -> str:
    return clean_name(os.path.normpath(path))


def _locate(entries: list[Entry], file: Path, root: Path, known: dict[str, Path]) -> Located:
    """A manifest's paths all start from one folder: the likely one below which most of them are found."""
    written = [entry.path.replace("\\", "/") for entry in entries]
    near = [file.parent, root, *([file.parent.parent] if file.parent != root else [])]
    word = split_word(file.stem) or "train"
    own = [path for path in sorted(file.parent.iterdir()) if split_word(path.name) == word and path.is_dir()]
    starts = [*own, *near, *(folder / "images" for folder in near)]
    start = max(
        starts,
        key=lambda folder: (
            sum(_key(folder / path) in known for path in written[:1000]),
            folder == file.parent and not own,
        ),
    )
    return [
        (entry, known.get(_key(start / path), Path(os.path.normpath(start / path))))
        for entry, path in zip(entries, written, strict=True)
    ]


def _lists_pictures(located: Located) -> bool:
    return any(path.suffix.lower() in SUFFIXES for _, path in located)


def _written_split(entry: Entry) -> str | None:
    if entry.split is not None and not split_word(entry.split):
        raise UserError(f"{entry.where} has the split '{entry.split}'. Use train, test or validation.")
    return entry.split and split_word(entry.split)


def _words_of_folders(paths: list[Path]) -> dict[Path, str]:
    """The split of each picture by its uppermost folder, if those are splits."""
    depth = len(Path(os.path.commonpath([path.parent for path in paths])).parts)
    words = {name: split_word(name) for name in {path.parts[depth] for path in paths if len(path.parts) > depth + 1}}
    if not ({*words.values()} & {*TRAINING} and {*words.values()} & {*SCORING}):
        return {}
    return {path: word for path in paths if (word := words.get(path.parts[depth]))}


def _refuse_crossed_labels(groups: dict[str, Located]) -> None:
    """Two lists that each number the same class folders must agree."""
    numberings = []
    for located in groups.values():
        pairs = {(path.parent, str(entry.label)) for entry, path in located if entry.label not in (None, "", -1)}
        by_name = {folder.name: label for folder, label in pairs}
        if 1 < len(pairs) == len(by_name) == len(set(by_name.values())):
            numberings.append(by_name)
    for one, other in combinations(numberings, 2):
        if crossed := sorted(name for name in one.keys() & other.keys() if one[name] != other[name]):
            raise UserError(f"The splits give different labels to the folders {some(crossed)}. Number them alike.")


def _part(word: str, source: str, located: Located, by_parent: bool, options: Dataset) -> Part:
    labels = [entry.label for entry, _ in located]
    if by_parent and all(label in (None, "") for label in labels):
        labels = [path.parent.name for _, path in located]
    elif word in SCORING and all_unlabelled(labels):
        return Part(word, source, [path for _, path in located], None)
    classes: dict[Path, str] = {}
    for (entry, path), label in zip(located, labels, strict=True):
        name = class_name(label, entry.where)
        if classes.setdefault(path, name) != name:
            raise UserError(f"{entry.where} labels {path} '{name}', but it is already '{classes[path]}'. Keep one.")
    return Part.of(word, source, [(name, path) for path, name in classes.items()], options.classes)
