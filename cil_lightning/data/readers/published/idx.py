"""MNIST and Fashion-MNIST, as their four IDX files, gzipped or not."""

import gzip
import zlib
from pathlib import Path

import numpy as np
from filelock import FileLock

from cil_lightning.common.errors import UserError
from cil_lightning.config.settings import Dataset
from cil_lightning.data.listing import FoundSplit, Listing

GARMENTS = ("T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot")
# torchvision's class, which names its folder; and the classes.
DATA_SETS = {"mnist": ("MNIST", tuple("0123456789")), "fashion_mnist": ("FashionMNIST", GARMENTS)}
# The two have the same file names, and are told apart by their first training labels.
FIRST_LABELS = {"mnist": [5, 0, 4, 1, 9, 2, 1, 3], "fashion_mnist": [9, 0, 0, 3, 0, 2, 7, 2]}
SPLITS = {"train": "train", "test": "t10k"}


def read_idx(root: Path, options: Dataset) -> list[FoundSplit]:
    folder, parts = _locate(root, options), []
    for word, stem in SPLITS.items():
        files = [_file(folder, stem, kind) for kind in ("images", "labels")]
        if not (files[0] and files[1]):
            raise UserError(f"{folder} lacks {stem}-images-idx3-ubyte or {stem}-labels-idx1-ubyte. Add all four files.")
        pixels, labels = _array(files[0], 3), _array(files[1], 1)
        if len(pixels) != len(labels) or labels.max(initial=0) > 9:
            raise UserError(f"{files[1]} does not give a label of 0 to 9 for each image of {files[0].name}.")
        for other in (name for name, first in FIRST_LABELS.items() if labels[:8].tolist() == first):
            if other != options.name:
                raise UserError(f"{folder} holds {other}, not {options.name}. Point dataset.root elsewhere.")
        classes = [DATA_SETS[options.name][1][label] for label in labels.tolist()]
        names = [f"{files[0]}, image {row}" for row in range(len(labels))]
        both = [files[0], files[1]]
        parts.append(FoundSplit(word, files[0].name, both, Listing(classes, names, both, pixels.__iter__)))
    return parts


def _locate(root: Path, options: Dataset) -> Path:
    kind = DATA_SETS[options.name][0]
    downloaded = root / kind / "raw"
    for folder in (root / options.name, root / "raw", root, downloaded):
        # A download that was cut short lacks the last file.
        if _file(folder, *(("t10k", "labels") if folder == downloaded else ("train", "images"))):
            return folder
    missing = f"{root} does not hold the IDX files of {options.name}, such as train-images-idx3-ubyte.gz."
    if not options.download:
        raise UserError(f"{missing} Point dataset.root at them, or allow dataset.download=true.")
    import torchvision

    root.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(root / f".{kind}.lock"):
            getattr(torchvision.datasets, kind)(root, download=True)
    except (RuntimeError, OSError) as error:
        cause = " ".join(str(error).split())
        raise UserError(f"{missing} They could not be downloaded ({cause}). Point dataset.root at your copy.") from None
    return downloaded


def _file(folder: Path, stem: str, kind: str) -> Path | None:
    """Some programs unpack them as train-images.idx3-ubyte."""
    return min(filter(Path.is_file, folder.glob(f"{stem}-{kind}[-.]idx[13]-ubyte*")), default=None)


def _array(file: Path, dimensions: int) -> np.ndarray:
    try:
        content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        kind, *shape = np.frombuffer(content, ">u4", 1 + dimensions).tolist()
        if kind != 0x800 + dimensions:
            raise ValueError("it has another header")
        return np.frombuffer(content, np.uint8, offset=4 + 4 * dimensions).reshape(shape)
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise UserError(f"{file} is not a whole IDX file ({error}). Fetch it again.") from None
