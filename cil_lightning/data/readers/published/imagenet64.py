"""ImageNet64x64's published batches (Chrabaszcz, Loshchilov and Hutter, 2017), as pickles or as .npz files."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.lib.npyio import NpzFile

from cil_lightning.common.errors import UserError, shortlist
from cil_lightning.config.settings import Dataset
from cil_lightning.data.listing import FoundSplit, Listing
from cil_lightning.data.readers.published.pickles import unpickle_arrays

SIDE = 64
BATCHES = {"train": [f"train_data_batch_{number}" for number in range(1, 11)], "val": ["val_data"]}
SOURCES = {"train": "train_data_batch_1 to _10", "val": "val_data"}
# In order of preference: an .npz file gives its labels without its pixels, and has checksums.
EDITIONS = (".npz", "")
WNIDS = Path(__file__).with_name("imagenet64_wnids.txt")


def find_batches(root: Path) -> list[Path]:
    """An archive unpacks into a folder, around which some programs put another."""
    names = {name + edition for split in BATCHES.values() for name in split for edition in EDITIONS}
    found = (file for above in ("", "*/", "*/*/") for file in sorted(root.glob(f"{above}*_data*")))
    return list({file.resolve(): file for file in found if file.name in names and file.is_file()}.values())


def read_batches(root: Path, found: list[Path], options: Dataset, training: bool) -> list[FoundSplit]:
    """Without `training`, the training batches are not opened and need not be there."""
    if min(options.usual_size, options.network_size) > SIDE:
        raise UserError(
            f"{root} holds ImageNet64x64, but {options.name} takes images of {options.network_size} pixels. "
            f"Point dataset.root at ILSVRC-2012, or set dataset.image_size={SIDE}."
        )
    files = {word: _one_edition(root, found, names) for word, names in BATCHES.items() if training or word == "val"}
    return [
        FoundSplit(word, source, files.get(word, []), _list(files[word], options.classes) if word in files else None)
        for word, source in SOURCES.items()
    ]


def _one_edition(root: Path, found: list[Path], names: list[str]) -> list[Path]:
    """Editions are never mixed, as nothing promises that they deal the images into batches alike."""
    editions = [{name + end: [file for file in found if file.name == name + end] for name in names} for end in EDITIONS]
    fullest = max(editions, key=lambda edition: sum(map(bool, edition.values())))
    if missing := [name for name, copies in fullest.items() if not copies]:
        raise UserError(
            f"{root} lacks these batches of ImageNet64x64: {shortlist(missing if any(fullest.values()) else names)}. "
            "Unpack both training archives and the validation archive there, all as pickles or all as .npz files."
        )
    if twice := next((copies for copies in fullest.values() if len(copies) > 1), None):
        raise UserError(f"{shortlist(twice)} could each be that batch of ImageNet64x64. Keep one of them in {root}.")
    return [copies[0] for copies in fullest.values()]


def _list(files: list[Path], wanted: list[str] | None) -> Listing:
    wnids = [
        wnid for line in WNIDS.read_text("utf-8").splitlines() if not line.startswith("#") for wnid in line.split()
    ]
    chosen = np.isin(wnids, wanted or wnids)
    indices = {file: _labels(file, len(wnids)) - 1 for file in files}
    rows = {file: np.flatnonzero(chosen[indices[file]]) for file in files}
    return Listing(
        [wnids[index] for file in files for index in indices[file][rows[file]]],
        [f"{file}, image {row}" for file in files for row in rows[file]],
        files,
        lambda: (picture for file in files for picture in _pictures(file, rows[file], len(indices[file]))),
    )


def _labels(file: Path, classes: int) -> np.ndarray:
    labels = _read(file, "labels")
    if (
        labels.ndim != 1
        or labels.dtype.kind not in "iu"
        or not labels.size
        or labels.min() < 1
        or labels.max() > classes
    ):
        raise _damaged(file, f"its labels are not a list of whole numbers from 1 to {classes}")
    return labels


def _pictures(file: Path, rows: np.ndarray, count: int) -> Iterator[np.ndarray]:
    data, shape = _read(file, "data"), (count, 3 * SIDE * SIDE)
    if data.shape != shape or data.dtype != np.uint8:
        raise _damaged(file, f"its data is {data.dtype} of shape {data.shape}, not uint8 of shape {shape}")
    for row in rows:
        # A view would keep this batch in memory while the next is read.
        yield data[row].reshape(3, SIDE, SIDE).transpose(1, 2, 0).copy()


def _read(file: Path, key: str) -> np.ndarray:
    try:
        if file.suffix != ".npz":
            return np.asarray(unpickle_arrays(file)[key])
        with file.open("rb") as stream, NpzFile(stream, allow_pickle=False) as arrays:
            return np.asarray(arrays[key])
    except Exception as error:  # A damaged pickle or archive raises many types.
        raise _damaged(file, f"{type(error).__name__}: {error}") from None


def _damaged(file: Path, reason: str) -> UserError:
    return UserError(f"{file} cannot be read as a batch of ImageNet64x64 ({reason}). Unpack or download it again.")
