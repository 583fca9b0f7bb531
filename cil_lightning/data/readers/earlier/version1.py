"""How runs with `dataset.layout_version` 1 found their images. Only such runs use it, to go on with the same ones."""

import re
from pathlib import Path
from typing import Any

from cil_lightning.config.settings import Dataset
from cil_lightning.data.listing import FoundSplit, clean_name
from cil_lightning.data.pictures.files import find_pictures
from cil_lightning.data.readers.folders import subfolders

SPLITS = (("train", "training"), ("test", "testing", "val", "valid", "validation"))
UNREAD_SUFFIXES = {".jp2", ".jpe", ".pbm", ".pgm", ".pnm", ".tga"}


def read_folders(root: Path, options: Dataset) -> list[FoundSplit]:
    present = {path.name.lower(): path for path in subfolders(root)}
    train, test = (next((present[word] for word in words if word in present), None) for words in SPLITS)
    if not test and (not train or (not subfolders(train) and len(present) > 1)):
        train = root
    parts = []
    for word, folder in (("train", train), ("test", test)):
        if folder:
            found = [(clean_name(path.name), file) for path in subfolders(folder) for file in find_pictures(path)]
            labelled = [(name, file) for name, file in found if file.suffix.lower() not in UNREAD_SUFFIXES]
            parts.append(FoundSplit.of(word, f"{folder.name}/", labelled, options.classes))
    return parts


def read_parquet(root: Path, files: list[Path], options: Dataset) -> list[FoundSplit]:
    from cil_lightning.data.readers.parquet import list_rows

    words = {file: set(re.split(r"[^a-z]+", str(file.relative_to(root)).lower())) for file in files}
    train, test = (
        next(filter(None, ([file for file in files if word in words[file]] for word in split)), []) for split in SPLITS
    )
    return [
        FoundSplit(word, members[0].name, members, list_rows(members, options, _class_names))
        for word, members in (("train", train if train or test else files), ("test", test))
        if members
    ]


def _class_names(file: Path, labels: list[Any], names: list[str] | None) -> list[str]:
    named = dict(enumerate(names or []))
    return [clean_name(str(named.get(label, label) if named else label)) for label in labels]
