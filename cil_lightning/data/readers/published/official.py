"""The `official` format: each named data set as its publisher lays it out."""

from pathlib import Path
from typing import Any

import numpy as np

from cil_lightning.common.errors import UserError, shortlist
from cil_lightning.config.settings import Dataset
from cil_lightning.data.listing import FoundSplit, Listing, clean_name
from cil_lightning.data.pictures.files import find_pictures
from cil_lightning.data.pictures.own_outputs import holds_output
from cil_lightning.data.readers.folders import subfolders
from cil_lightning.data.readers.published.domain_sets import read_core50, read_domainnet
from cil_lightning.data.readers.published.download import download
from cil_lightning.data.readers.published.idx import read_idx
from cil_lightning.data.readers.published.imagenet64 import find_batches, read_batches
from cil_lightning.data.readers.published.pickles import as_text, unpickle_arrays


def is_bundled(options: Dataset) -> bool:
    """Whether the data set comes with a library, and so needs no root."""
    return (options.name, options.format) == ("digits", "official")


def read_official(root: Path, options: Dataset, training: bool) -> list[FoundSplit]:
    """Without `training`, a reader may leave the training images unlisted."""
    match options.name:
        case "digits":
            return [_digits()]
        case "mnist" | "fashion_mnist":
            return read_idx(root, options)
        case "cifar10":
            folder = _locate(root, "cifar-10-batches-py", ["batches.meta"], options)
            batches = {"train": [f"data_batch_{number}" for number in range(1, 6)], "test": ["test_batch"]}
            return [_cifar(word, folder, names, "batches.meta", "label") for word, names in batches.items()]
        case "cifar100":
            folder = _locate(root, "cifar-100-python", ["meta"], options)
            return [_cifar(word, folder, [word], "meta", "fine_label") for word in ("train", "test")]
        case "tinyimagenet":
            return _tiny_imagenet(_locate(root, "tiny-imagenet-200", ["val/val_annotations.txt", "val"], options))
        case "imagenet_subset" | "group_imagenet" | "imagenet1000":
            return _imagenet(root, options, training)
        case "core50":
            return read_core50(root)
        case "domainnet":
            return read_domainnet(root)
    raise UserError(f"dataset '{options.name}' has no official layout. Set dataset.format to folder or parquet.")


def _digits() -> FoundSplit:
    """scikit-learn's copy of the UCI digits (Alpaydin and Kaynak, 1998), which has no test split."""
    from sklearn.datasets import load_digits

    digits = load_digits()
    pixels = (digits.images * (255 / 16)).round().astype(np.uint8)
    names = [f"digit {row}" for row in range(len(pixels))]
    return FoundSplit(
        "train", "scikit-learn", [], Listing([str(label) for label in digits.target], names, [], lambda: pixels)
    )


def _locate(root: Path, folder: str, landmarks: list[str], options: Dataset) -> Path:
    # Looked at first, since another rank's download may appear at any moment.
    occupied = (root / "train").exists() or (root / folder).exists()
    for landmark in landmarks:
        for candidate in (root, root / folder) if landmark == landmarks[0] else (root / folder, root):
            if (candidate / landmark).exists():
                return candidate
    missing = f"{root} does not hold {options.name} in its official layout ({folder}/{landmarks[0]})."
    if any(root.glob("*.parquet")):
        raise UserError(f"{missing} It holds Parquet files: add dataset.format=parquet.")
    if occupied:
        raise UserError(f"{missing} Unpack the whole archive there, or use dataset.format=folder for class folders.")
    if not (options.download and options.url):
        raise UserError(f"{missing} Point dataset.root at it, or allow dataset.download=true.")
    download(options.url, options.md5, root / folder)
    return root / folder


def _unpickle(file: Path) -> dict[str, Any]:
    try:
        return unpickle_arrays(file)
    except Exception as error:  # A damaged pickle raises many types.
        raise UserError(f"{file} is not a CIFAR batch ({error}). Delete {file.parent} to download it again.") from None


def _cifar(word: str, folder: Path, batch_names: list[str], meta: str, label: str) -> FoundSplit:
    files = [folder / name for name in batch_names]
    if word == "train" and not any(file.exists() for file in files):
        return FoundSplit(word, "", [], None)
    class_names = [as_text(name) for name in _unpickle(folder / meta)[f"{label}_names"]]
    batches = [_unpickle(file) for file in files]
    classes = [class_names[index] for batch in batches for index in batch[f"{label}s"]]
    names = [
        f"{file}, image {row}" for file, batch in zip(files, batches, strict=True) for row in range(len(batch["data"]))
    ]
    pixels = np.concatenate([batch["data"] for batch in batches]).reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)
    return FoundSplit(
        word, shortlist(batch_names), files, Listing(classes, names, [*files, folder / meta], lambda: pixels)
    )


def _class_folders(folder: Path, wanted: list[str] | None) -> FoundSplit:
    """Only the wanted ones are walked, which spares most of ImageNet."""
    classes = [path for path in subfolders(folder) if not wanted or path.name in wanted] if folder.is_dir() else []
    found = {path: list(find_pictures(path)) for path in classes}
    labelled = [(clean_name(path.name), picture) for path, pictures in found.items() for picture in pictures]
    part = FoundSplit.of(folder.name, f"{folder.name}/", labelled, None)
    part.empty_classes = [path for path, pictures in found.items() if not (pictures or holds_output(path))]
    return part


def _tiny_imagenet(folder: Path) -> list[FoundSplit]:
    """Tutorials move or copy the val images into class folders, with or without `images` above or below those."""
    val, annotations = folder / "val", folder / "val" / "val_annotations.txt"
    text = annotations.read_text(encoding="utf-8-sig", errors="replace") if annotations.is_file() else ""
    rows = [line.split() for line in text.splitlines() if line.strip()]
    if any(len(row) < 2 for row in rows):
        raise UserError(f"Each line of {annotations} must give a file name and a class. Unpack it again.")
    annotated = {row[0]: row[1] for row in rows}
    found = {(name, file): val / "images" / file for file, name in annotated.items()}
    for picture in find_pictures(val):
        above = [name for name in picture.relative_to(val).parts[:-1] if name != "images"]
        name = annotated.get(picture.name, above[0] if above else None)
        if name is None or above[:1] not in ([], [name]):
            raise UserError(f"{picture} is in no class, or in another than {annotations} gives. Unpack it again.")
        found[name, picture.name] = picture
    test = FoundSplit.of("val", "val/", [(name, picture) for (name, _), picture in found.items()], None)
    unlabelled = [FoundSplit("test", "test/", [], None)] if (folder / "test").is_dir() else []
    return [_class_folders(folder / "train", None), test, *unlabelled]


def _imagenet(root: Path, options: Dataset, training: bool) -> list[FoundSplit]:
    val = root / "val"
    if not (val.is_dir() and any(find_pictures(val))) and (batches := find_batches(root)):
        return read_batches(root, batches, options, training)
    if not val.is_dir() or not subfolders(val):
        raise UserError(
            f"{val} holds no class folders. ImageNet cannot be downloaded for you: get ILSVRC-2012 from "
            f"image-net.org and lay it out as {root}/train/<wnid>/ and {root}/val/<wnid>/, or set dataset.root. "
            "For images of 64 pixels, the unpacked batches of ImageNet64x64 will do instead."
        )
    return [_class_folders(root / name, options.classes) for name in ("train", "val")]
