"""The `official` format: each named data set as its publisher lays it out."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

from cil_lightning.data.download import download
from cil_lightning.data.folders import list_classes, subfolders
from cil_lightning.data.listing import Listing, SplitName, list_files
from cil_lightning.errors import UserError
from cil_lightning.settings import Dataset


def read_official(root: Path, split: SplitName, options: Dataset) -> Listing:
    match options.name:
        case "cifar10":
            folder = _locate(root, "cifar-10-batches-py", "batches.meta", options)
            batches = [f"data_batch_{number}" for number in range(1, 6)] if split == "train" else ["test_batch"]
            return _cifar(folder, batches, "batches.meta", "label")
        case "cifar100":
            return _cifar(_locate(root, "cifar-100-python", "meta", options), [split], "meta", "fine_label")
        case "tinyimagenet":
            return _tiny_imagenet(_locate(root, "tiny-imagenet-200", "val/val_annotations.txt", options), split)
        case "imagenet_subset" | "group_imagenet":
            return _imagenet(root, split, options)
    raise UserError(f"dataset '{options.name}' has no official layout. Set dataset.format to folder or parquet.")


def read_digits(split: SplitName) -> Listing | None:
    """scikit-learn's copy of the UCI digits (Alpaydin and Kaynak, 1998), which has no test split."""
    from sklearn.datasets import load_digits

    if split == "test":
        return None
    digits = load_digits()
    pixels = (digits.images * (255 / 16)).round().astype(np.uint8)
    return Listing([str(label) for label in digits.target], ["digits"] * len(pixels), [], lambda: pixels)


def _locate(root: Path, folder: str, landmark: str, options: Dataset) -> Path:
    for candidate in (root, root / folder):
        if (candidate / landmark).is_file():
            return candidate
    missing = f"{root} does not hold {options.name} in its official layout ({folder}/{landmark})."
    if any(root.glob("*.parquet")):
        raise UserError(f"{missing} It holds Parquet files: add dataset.format=parquet.")
    if any((path / "train").exists() for path in (root, root / folder)) or (root / folder).exists():
        raise UserError(f"{missing} Unpack the whole archive there, or use dataset.format=folder for class folders.")
    if not (options.download and options.url):
        raise UserError(f"{missing} Point dataset.root at it, or allow dataset.download=true.")
    download(options.url, options.md5, root / folder)
    return root / folder


class _ArrayUnpickler(pickle.Unpickler):
    """CIFAR is published as pickles. This one builds arrays and cannot call anything else."""

    def find_class(self, module: str, name: str) -> Any:
        allowed = {"numpy": {"_reconstruct", "_frombuffer", "ndarray", "dtype"}, "_codecs": {"encode"}}
        if name not in allowed.get(module.partition(".")[0], ()):
            raise pickle.UnpicklingError(f"it names {module}.{name}")
        return super().find_class(module.replace("numpy.core", "numpy._core"), name)


def _unpickle(file: Path) -> dict[str, Any]:
    try:
        with file.open("rb") as stream:
            content = _ArrayUnpickler(stream, encoding="latin1").load()
    except (OSError, EOFError, pickle.UnpicklingError) as error:
        raise UserError(f"{file} is not a CIFAR batch ({error}). Delete {file.parent} to download it again.") from None
    return {_text(key): value for key, value in content.items()}


def _text(value: str | bytes) -> str:
    return value.decode() if isinstance(value, bytes) else value


def _cifar(folder: Path, batch_names: list[str], meta: str, label: str) -> Listing:
    class_names = [_text(name) for name in _unpickle(folder / meta)[f"{label}_names"]]
    files = [folder / name for name in batch_names]
    batches = [_unpickle(file) for file in files]
    classes = [class_names[index] for batch in batches for index in batch[f"{label}s"]]
    pixels = np.concatenate([batch["data"] for batch in batches]).reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)
    return Listing(classes, [str(folder)] * len(classes), [*files, folder / meta], lambda: pixels)


def _tiny_imagenet(folder: Path, split: SplitName) -> Listing:
    if split == "train":
        if not (folder / "train").is_dir():
            raise UserError(f"{folder} has no train/. Unpack the whole of tiny-imagenet-200.zip there.")
        return list_classes(folder / "train", split, None)
    annotations = folder / "val" / "val_annotations.txt"
    rows = [line.split() for line in annotations.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
    if any(len(row) < 2 for row in rows):
        raise UserError(f"Each line of {annotations} must give a file name and a class. Unpack it again.")
    return list_files((row[1], folder / "val" / "images" / row[0]) for row in rows)


def _imagenet(root: Path, split: SplitName, options: Dataset) -> Listing:
    folder = root / ("train" if split == "train" else "val")
    if not folder.is_dir() or not subfolders(folder):
        raise UserError(
            f"{folder} holds no class folders. ImageNet cannot be downloaded for you: get ILSVRC-2012 from "
            f"image-net.org and lay it out as {root}/train/<wnid>/ and {root}/val/<wnid>/, or set dataset.root."
        )
    return list_classes(folder, split, options.classes)
