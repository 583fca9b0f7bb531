"""Data sets that users must fetch themselves."""

from pathlib import Path

from cil_lightning.common.errors import UserError
from cil_lightning.data.listing import FoundSplit, clean_name
from cil_lightning.data.pictures.files import find_pictures

PILOT = "the links in the README of github.com/LAMDA-CL/LAMDA-PILOT"
SOURCES = {
    "imagenet_r": f"imagenet-r.zip, which has the papers' split, from {PILOT}",
    "imagenet_a": f"ina.zip, which has the papers' split, from {PILOT}",
    "cub200": f"CUB_200_2011.tgz from Caltech, or cub.zip, which has another split, from {PILOT}",
    "omnibenchmark": f"omnibenchmark.zip from {PILOT}",
    "vtab": f"vtab.zip from {PILOT}",
    "cars": "a copy of Stanford Cars, with cars_train, cars_test, devkit and cars_test_annos_withlabels.mat",
}


def missing_advice(name: str) -> str:
    if name not in SOURCES:
        return "Point dataset.root at your images."
    return f"It cannot be downloaded for you. Get {SOURCES[name]}. Unpack it there, or set dataset.root."


def read_as_published(root: Path, name: str) -> tuple[list[FoundSplit], list[Path]] | None:
    """The splits and all pictures of a data set that lies there in its publisher's own form."""
    if name != "cars" or not (root / "devkit").is_dir():
        return None
    parts = _read_cars(root)
    folders = filter(Path.is_dir, (root / f"cars_{part.word}" for part in parts))
    return parts, [file for folder in folders for file in find_pictures(folder)]


def _read_cars(root: Path) -> list[FoundSplit]:
    """Stanford Cars as published, whose labels are in MATLAB files and count from 1."""
    names = [clean_name(str(name)) for name in _matlab(root, "cars_meta.mat", "class_names")]
    parts = []
    for word, file in (("train", "cars_train_annos.mat"), ("test", "cars_test_annos_withlabels.mat")):
        rows, folder = _matlab(root, file, "annotations"), root / f"cars_{word}"
        labelled = [(names[row["class"] - 1], folder / row["fname"]) for row in rows]
        parts.append(FoundSplit.of(word, file, labelled, None))
    return parts


def _matlab(root: Path, name: str, variable: str) -> list:
    from scipy.io import loadmat

    file = root / name if (root / name).exists() else root / "devkit" / name
    try:
        return list(loadmat(str(file), simplify_cells=True)[variable])
    except Exception as error:
        raise UserError(f"{file} does not give '{variable}' ({error}). {missing_advice('cars')}") from error
