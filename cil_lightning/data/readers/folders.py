"""One folder a class, with or without split folders above or below them."""

from collections import defaultdict
from functools import cached_property
from pathlib import Path

from cil_lightning.common.errors import UserError, shortlist
from cil_lightning.config.settings import Dataset
from cil_lightning.data.listing import FoundSplit, clean_name
from cil_lightning.data.pictures.files import is_junk
from cil_lightning.data.pictures.own_outputs import holds_output, is_run
from cil_lightning.data.readers.split_names import SCORING, TRAINING, WORDS, split_word

EXPECTED = "Expected train/<class>/<images> and test/<class>/<images>, or just <class>/<images>."
AS_CLASSES = "If each folder is a class, add dataset.layout=classes."
WRAPPERS = {"data", "dataset", "images", "img", "imgs"}
UNLABELLED = {"images", "unknown", "unlabeled", "unlabelled"}
NO_PICTURES = {"annotations", "labels", "masks"}
NO_CLASSES = {*UNLABELLED, "extra", "inference", "pred", "predict", "predictions", "raw", "samples", "unsorted"}


def subfolders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_dir() and not (is_junk(path.name) or is_run(path)))


class Folder:
    """A folder with all the pictures below it."""

    def __init__(self, path: Path, pictures: list[Path]) -> None:
        self.path, self.pictures = path, pictures  # at any depth
        self.name, self.word = clean_name(path.name), split_word(path.name)

    @cached_property
    def children(self) -> list["Folder"]:
        below, depth = defaultdict(list), len(self.path.parts)
        for picture in self.pictures:
            below[picture.parts[depth]].append(picture)
        paths = [path for path in subfolders(self.path) if below[path.name] or not holds_output(path)]
        return [Folder(path, below[path.name]) for path in paths]

    @property
    def filled(self) -> list["Folder"]:
        return [child for child in self.children if child.pictures]

    @property
    def has_loose_pictures(self) -> bool:
        return len(self.pictures) > sum(len(child.pictures) for child in self.children)


def read_folders(root: Folder, options: Dataset) -> list[FoundSplit]:
    """Pictures that fit no part are left for `discover` to name."""
    if options.layout == "classes":
        return [_class_folders("train", root, root, options)]
    top = _unwrapped(root)
    if splits := _split_folders(top):
        return [_class_folders(folder.word or "", _unwrapped(folder), root, options) for folder in splits]
    if parts := _splits_within_classes(top, options):
        return parts
    _refuse_unnamed_splits(top)
    return [_class_folders("train", top, root, options)]


def _unwrapped(folder: Folder) -> Folder:
    """Archives often unpack into one more folder."""
    if len(folder.filled) != 1 or folder.has_loose_pictures or not (inner := folder.filled[0]).filled:
        return folder
    holds_splits = any(child.word in TRAINING and child.filled for child in inner.children) and not inner.word
    return _unwrapped(inner) if holds_splits or inner.name.lower() in {*WRAPPERS, folder.name.lower()} else folder


def _split_folders(top: Folder) -> list[Folder]:
    """None where such names are those of classes, as `train` is beside `bus` and `car`."""
    training = [child for child in top.children if child.word in TRAINING]
    scoring = [child for child in top.children if child.word in SCORING]
    others = [child for child in top.filled if not child.word]
    if nested := [folder for folder in training if folder.filled]:
        return [] if not scoring and _is_a_class(nested[0], others) else training + scoring
    if scoring and not others and (training or any(folder.filled for folder in scoring)):
        return training + scoring
    names = {other.name for other in others}
    for folder in scoring:
        if folder.name.lower() in ("test", "testing", "val", "validation") or names & {c.name for c in folder.filled}:
            raise UserError(f"{top.path} has {folder.name}/ but no train/ with class folders. {EXPECTED} {AS_CLASSES}")
    return []


def _is_a_class(train: Folder, others: list[Folder]) -> bool:
    if not others or any(other.name.lower() in NO_CLASSES for other in others):
        return False
    if train.has_loose_pictures or len(train.filled) == 1:
        return True
    return len(others) > 1 and len(train.pictures) <= 3 * max(len(other.pictures) for other in others)


def _splits_within_classes(top: Folder, options: Dataset) -> list[FoundSplit]:
    found: dict[str, list[tuple[str, Path]]] = defaultdict(list)
    for owner in top.filled:
        for split in owner.filled:
            found[split.name.lower()] += [(owner.name, picture) for picture in split.pictures]
    if not (found.keys() <= set(WORDS) and found.keys() & set(SCORING) and found.keys() & set(TRAINING)):
        return []
    for split in (split for owner in top.filled for split in owner.filled):
        if len(split.filled) > 1 and not split.has_loose_pictures:
            raise UserError(
                f"{split.path} holds folders, so {shortlist(owner.name for owner in top.filled)} may be folds or tasks "
                "instead of classes. Point dataset.root at one of them, or gather them in train/ and test/."
            )
    return [FoundSplit.of(word, f"<class>/{word}/", labelled, options.classes) for word, labelled in found.items()]


def _refuse_unnamed_splits(top: Folder) -> None:
    if len(top.filled) in (2, 3) and not any(folder.has_loose_pictures for folder in top.filled):
        shared = set.intersection(*({child.name for child in folder.filled} for folder in top.filled))
        if len(shared) >= len(top.filled):
            raise UserError(
                f"{shortlist(folder.path for folder in top.filled)} each hold the folders "
                f"{shortlist(sorted(shared))}, so they may be splits or classes. If they are splits, rename them "
                f"train and test. {AS_CLASSES}"
            )


def _class_folders(word: str, folder: Folder, root: Folder, options: Dataset) -> FoundSplit:
    source = f"{folder.path.relative_to(root.path).as_posix()}/" if folder is not root else "the class folders"
    names = {child.name.lower() for child in folder.filled}
    if word in SCORING and folder.pictures and len(names) <= 1 and names <= UNLABELLED:
        return FoundSplit(word, source, folder.pictures, None)
    if options.layout != "classes" and "images" in names and names & NO_PICTURES:
        raise UserError(f"{folder.path} holds {shortlist(sorted(names))}, which look like no classes. {EXPECTED}")
    if options.layout == "subfolders":
        inner = [picture for child in folder.children for picture in child.pictures]
        named = [(clean_name(picture.parent.relative_to(folder.path).as_posix()), picture) for picture in inner]
        return FoundSplit.of(word, source, named, options.classes)
    labelled = [(child.name, picture) for child in folder.children for picture in child.pictures]
    wanted = [child for child in folder.children if not options.classes or child.name in options.classes]
    part = FoundSplit.of(word, source, labelled, options.classes)
    if options.layout == "auto" and options.is_vetted:
        part.refusal = _masks_within(folder) or _two_levels_of_names(folder)
    part.empty_classes = [child.path for child in wanted if not child.pictures]
    return part


def _masks_within(folder: Folder) -> str | None:
    masks = [child.path for outer in folder.filled for child in outer.filled if child.name.lower() in NO_PICTURES]
    cure = "Move them away, or add dataset.layout=folders to learn them too."
    return f"{shortlist(masks, 3)} may hold no pictures of the classes. {cure}" if masks else None


def _two_levels_of_names(folder: Folder) -> str | None:
    """Within a class, folders are dates, numbered takes, or the same few in each. Other words may be classes."""
    inner = [child.name for outer in folder.filled for child in outer.filled]
    if any(outer.has_loose_pictures for outer in folder.filled) or any(map(str.isdigit, "".join(inner))):
        return None
    if not len(folder.filled) < len(inner) == len(set(inner)):
        return None
    return (
        f"In {folder.path}, the classes could be the folders {shortlist((outer.name for outer in folder.filled), 5)}, "
        f"or those within them: {shortlist(inner, 5)}. Add dataset.layout=folders for the first, or "
        "dataset.layout=subfolders."
    )
