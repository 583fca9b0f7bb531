"""The `folder` format: one folder a class, with or without split folders above them."""

from pathlib import Path

from cil_lightning.data.listing import SPLIT_NAMES, Listing, SplitName, clean_name, list_files
from cil_lightning.data.pictures import find_pictures, is_litter
from cil_lightning.errors import UserError, some

LAYOUT = "Expected train/<class>/<images> and test/<class>/<images>, or just <class>/<images>."


def subfolders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_dir() and not is_litter(path.name))


def split_folder(root: Path, split: SplitName) -> Path | None:
    present = {path.name.lower(): path for path in subfolders(root)}
    return next((present[name] for name in SPLIT_NAMES[split] if name in present), None)


def read_folders(root: Path, split: SplitName, wanted: list[str] | None) -> Listing | None:
    train, test = split_folder(root, "train"), split_folder(root, "test")
    # Without a test folder, a "train" that holds no class folders is a class, as in CIFAR-100.
    if train and not test and not subfolders(train) and len(subfolders(root)) > 1:
        train = None
    if split == "test":
        return list_classes(test, split, wanted) if test else None
    if test and not train:
        raise UserError(f"{root} has {test.name}/ but no train/. {LAYOUT}")
    return list_classes(train or root, split, wanted)


def list_classes(folder: Path, split: SplitName, wanted: list[str] | None) -> Listing:
    classes = [path for path in subfolders(folder) if wanted is None or clean_name(path.name) in wanted]
    if not classes:
        raise UserError(f"{folder} holds no class folders{' of this data set' if wanted else ''}. {LAYOUT}")
    found = {path: list(find_pictures(path)) for path in classes}
    if split == "train" and (empty := [path for path, pictures in found.items() if not pictures]):
        raise UserError(f"These classes have no images: {some(empty)}. Add images, or remove the folders.")
    return list_files((clean_name(path.name), picture) for path, pictures in found.items() for picture in pictures)
