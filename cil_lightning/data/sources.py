"""A data set's training and test images, whatever its format."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from cil_lightning.data.cache import Decoded, decode_cached
from cil_lightning.data.folders import read_folders
from cil_lightning.data.listing import Listing, SplitName
from cil_lightning.data.official import read_digits, read_official
from cil_lightning.errors import UserError, some
from cil_lightning.seeds import derive_seed
from cil_lightning.settings import Dataset


def load_splits(options: Dataset, cache: Path) -> tuple[Decoded, Decoded]:
    train, test = _load(options, "train", cache), _load(options, "test", cache)
    assert train is not None
    unreadable = train.unreadable + (test.unreadable if test else [])
    if unreadable and not options.skip_unreadable:
        lines = "".join(f"\n  {line}" for line in unreadable)
        raise UserError(f"These images cannot be read:{lines}\nMend them, or pass dataset.skip_unreadable=true.")
    if empty := [name for name in options.classes or train.rows if not len(train.rows.get(name, ()))]:
        raise UserError(f"These classes have no readable training images in {options.root}: {some(empty)}.")
    return (train, test) if test else hold_out(train, options.test_fraction, "test")


def load_test_split(options: Dataset, cache: Path) -> Decoded:
    """The test images alone, which may outlive the training images."""
    return _load(options, "test", cache) or load_splits(options, cache)[1]


def hold_out(data: Decoded, fraction: float, purpose: str) -> tuple[Decoded, Decoded]:
    """A stratified split that no run's seed changes. A class keeps one image at least, and gives one if it can."""
    kept, held = {}, {}
    for name, rows in data.rows.items():
        count = min(max(1, round(fraction * len(rows))), len(rows) - 1)
        shuffled = np.random.RandomState(derive_seed(purpose, name)).permutation(rows)
        held[name], kept[name] = np.sort(shuffled[:count]), np.sort(shuffled[count:])
    return replace(data, rows=kept), replace(data, rows=held, unreadable=[])


def _load(options: Dataset, split: SplitName, cache: Path) -> Decoded | None:
    listing = _list(options, split)
    if listing is None:
        return None
    if not listing.classes:
        raise UserError(f"{options.root} holds no {split} images. Add some, or remove the empty {split} split.")
    source = [options.name, options.root, options.format, options.classes, options.image_column, split]
    data = decode_cached(listing, source, options.stored_size, options.resize, cache)
    if options.classes:
        data.rows = {name: rows for name, rows in data.rows.items() if name in options.classes}
    return data


def _list(options: Dataset, split: SplitName) -> Listing | None:
    if options.name == "digits" and options.format == "official":
        return read_digits(split)
    if options.root is None:
        raise UserError(f"dataset={options.name} needs dataset.root=<the folder of your images>.")
    root = Path(options.root)
    if options.format == "official":
        return read_official(root, split, options)
    if not root.exists():
        raise UserError(f"The data folder {root} does not exist. Point dataset.root at your images.")
    if options.format == "parquet":
        from cil_lightning.data.parquet import read_parquet

        return read_parquet(root, split, options)
    if root.is_file() or any(root.glob("*.parquet")):
        raise UserError(f"{root} is not a folder of class folders. For Parquet files add dataset.format=parquet.")
    return read_folders(root, split, options.classes)
