"""Labels that stand in no table: CUB-200's numbered files, and WebDataset's file beside each picture."""

from pathlib import Path

from cil_lightning.common.errors import UserError
from cil_lightning.data.readers.labels import distinct, typed
from cil_lightning.data.readers.tables.entries import Entry
from cil_lightning.data.readers.tables.matching import PictureIndex
from cil_lightning.data.readers.tables.text_files import numbered_lines, read_text


def read_cub(folder: Path, index: PictureIndex) -> list[Entry]:
    """CUB-200 and NABirds: files of "image id, value" lines."""
    paths, labels, in_training = (
        _by_id(folder / name) for name in ("images.txt", "image_class_labels.txt", "train_test_split.txt")
    )
    written = _by_id(folder / "classes.txt") if (folder / "classes.txt").is_file() else {}
    names = dict(zip(written, distinct(list(written.values())), strict=True))
    entries, file = [], folder / "images.txt"
    for (image, path), pictures in zip(paths.items(), index.match(file, list(paths.values())), strict=True):
        label, split = labels.get(image), {"1": "train", "0": "test"}.get(in_training.get(image, ""))
        if label is None or split is None or (names and label not in names):
            raise UserError(
                f"{file}, image {image} has no valid class or split in the files beside it. Unpack the archive again."
            )
        entries.append(Entry(file, f"image {image}", path, names.get(label, label), split, tuple(pictures)))
    return entries


def read_sidecars(files: list[Path], pictures: list[Path]) -> list[Entry]:
    """0001.cls holds the label of 0001.jpg."""
    sidecars = {file for file in files if file.suffix == ".cls"}
    pairs = [(file, picture) for picture in pictures if sidecars and (file := picture.with_suffix(".cls")) in sidecars]
    labels = typed([read_text(file).strip() for file, _ in pairs])
    return [
        Entry(file, "line 1", picture.name, label, None, (picture,))
        for (file, picture), label in zip(pairs, labels, strict=True)
    ]


def _by_id(file: Path) -> dict[str, str]:
    pairs = [(number, line.split(maxsplit=1)) for number, line in numbered_lines(read_text(file))]
    if short := [number for number, pair in pairs if len(pair) < 2]:
        raise UserError(f"{file}, line {short[0]} must give an id and a value. Unpack the archive again.")
    return {pair[0]: pair[1] for _, pair in pairs}
