"""The data sets of the pretrained protocols, in their publishers' layouts and the papers' archives."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from cil_lightning.scenarios.building import build_scenario
from tests.support import command, make_dataset, picture, refusal, settings_of

SMALL = ("backbone=lenet", "dataset.image_size=8", "split.base=2", "split.increment=1", "split.order=null")


def found(name):
    scenario = build_scenario(settings_of(f"dataset={name}", *SMALL))
    return scenario.class_names, *([len(one) for one in tasks] for tasks in (scenario.train, scenario.test))


@pytest.mark.parametrize(
    ("name", "folder", "archive"),
    [
        ("imagenet_r", "imagenet-r", "imagenet-r.zip"),
        ("imagenet_a", "imagenet-a", "ina.zip"),
        ("cub200", "cub", "cub.zip"),
        ("cars", "cars", "devkit"),
        ("omnibenchmark", "omnibenchmark", "omnibenchmark.zip"),
        ("vtab", "vtab-cil/vtab", "vtab.zip"),
        ("imagenet1000", "imagenet", "image-net.org"),
    ],
)
def test_an_archive_is_asked_for_by_name_and_keeps_its_split(name, folder, archive):
    assert archive in refusal(command, f"dataset={name}", *SMALL)
    root = make_dataset(Path("data", folder), [3, 4, 5], [1, 2, 3])
    if name == "imagenet1000":
        (root / "test").rename(root / "val")
    assert found(name) == (["class0", "class1", "class2"], [7, 5], [3, 3])


def test_imagenet_r_as_published_has_a_fifth_held_out():
    Path("data").mkdir()
    (make_dataset(Path("all"), [5, 5, 10], []) / "train").rename("data/imagenet-r")
    Path("data/imagenet-r/README.txt").write_text("The classes")
    assert found("imagenet_r")[1:] == ([8, 8], [2, 2])


def test_cars_as_published():
    (root := Path("data/cars/devkit")).mkdir(parents=True)
    names = ["Ram C/V Cargo Van 2012", "Audi R8", "BMW M3"]
    savemat(root / "cars_meta.mat", {"class_names": np.array(names, object)})
    for word, file, labels in (
        ("train", root / "cars_train_annos.mat", [1, 2, 1, 3, 1]),
        ("test", root.parent / "cars_test_annos_withlabels.mat", [3, 1, 2, 3]),
    ):
        (folder := root.parent / f"cars_{word}").mkdir()
        for row, label in enumerate(labels):
            Image.fromarray(picture(label, row + len(word) * 10)).save(folder / f"{row:05}.jpg")
        rows = [(7, label, f"{row:05}.jpg") for row, label in enumerate(labels)]
        savemat(file, {"annotations": np.array(rows, [("bbox_x1", "O"), ("class", "O"), ("fname", "O")])})
    assert found("cars") == (sorted(names), [2, 3], [3, 1])
    Image.fromarray(picture(0, 99)).save(stray := folder / "unlisted.jpg")
    assert "unlisted.jpg" in refusal(command, "dataset=cars", *SMALL)
    stray.unlink()
    file.unlink()
    assert "cars_test_annos_withlabels.mat" in refusal(command, "dataset=cars", *SMALL)
