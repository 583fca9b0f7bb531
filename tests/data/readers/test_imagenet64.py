"""ImageNet64x64's batches, made up in the form that its authors' scripts write."""

import pickle
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from cil_lightning.common.errors import UserError
from cil_lightning.data.readers.discovery import discover, discover_for_scoring
from cil_lightning.data.readers.published.imagenet64 import WNIDS
from cil_lightning.scenarios.building import build_scenario
from tests.support import settings_of

# Lines of the authors' map_clsloc.txt.
LABELS = {"n02119789": 1, "n01440764": 449, "n01644373": 500, "n03255030": 1000}
TWO = ("dataset=group_imagenet", "dataset.classes=[n02119789,n03255030]", "split.base=2", "split.order=null")
NAMES = [*(f"train_data_batch_{number}" for number in range(1, 11)), "val_data"]
ROOT = Path("data/imagenet")
both_editions = pytest.mark.parametrize("edition", ["", ".npz"])


def flat(label, batch):
    """Red counts the rows and green the columns. Blue gives the label in its first two pixels, then the batch."""
    blue = [*divmod(label, 256), *[batch] * 4094]
    return np.concatenate([np.arange(4096) // 64, np.arange(4096) % 64 + 100, blue]).astype("u1")


def square(label, batch):
    pixels = np.empty((64, 64, 3), "u1")
    pixels[..., 0], pixels[..., 1], pixels[..., 2] = np.arange(64)[:, None], np.arange(100, 164), batch
    pixels[0, :2, 2] = divmod(label, 256)
    return pixels


def save(file, **content):
    file.parent.mkdir(parents=True, exist_ok=True)
    if file.suffix == ".npz":
        np.savez(file, **content)
    else:
        file.write_bytes(pickle.dumps(content, 3).replace(b"numpy._core", b"numpy.core"))


def write_batches(edition, labels=(1000, 449, 1), place="{archive}"):
    files = []
    for batch, name in enumerate(NAMES):
        archive = "Imagenet64_" + ["train_part1", "train_part2", "val"][batch // 5] + edition.replace(".", "_")
        files.append(ROOT / place.format(archive=archive) / (name + edition))
        turned = np.roll(labels, batch).tolist()
        save(files[-1], data=np.stack([flat(label, batch) for label in turned]), labels=turned, mean=np.zeros(3))
    return files


def load(*overrides):
    return build_scenario(settings_of(*overrides))


@both_editions
@pytest.mark.parametrize("place", ["", "{archive}", "{archive}/{archive}"])
def test_every_pixel_of_the_chosen_classes_is_in_its_place(edition, place):
    write_batches(edition, place=place)
    data = load(*TWO)
    assert data.class_names == ["n02119789", "n03255030"]
    for images, batches in ((data.train[0], range(10)), (data.test[0], [10])):
        assert images.labels.tolist() == [0] * len(batches) + [1] * len(batches)
        np.testing.assert_array_equal(images.pixels(), [square(one, batch) for one in (1, 1000) for batch in batches])


def test_labels_count_from_1_in_the_order_of_the_authors_map():
    save(ROOT / "Imagenet64_val/val_data", data=None, labels=list(range(1, 1001)))
    classes = discover_for_scoring(settings_of("dataset=imagenet1000", "dataset.image_size=64").dataset)[
        0
    ].listing.classes
    assert (len(set(classes)), {wnid: classes.index(wnid) + 1 for wnid in LABELS}) == (1000, LABELS)


def test_a_preset_gets_the_tasks_that_class_folders_give():
    preset = "experiment=two_cils_group_imagenet_resnet18_slim"
    known = [word for word in WNIDS.read_text().split() if word.startswith("n") and word[1:].isdigit()]
    labels = {wnid: known.index(wnid) + 1 for wnid in settings_of(preset).dataset.classes}
    for batch, name in enumerate(NAMES):
        wnids = list(labels)[batch::10] if batch < 10 else list(labels)
        dealt = [1, *(labels[wnid] for wnid in wnids)]
        save(ROOT / name, data=np.stack([flat(label, batch) for label in dealt]), labels=dealt)
        for wnid in wnids:
            (folder := Path("folders", "train" if batch < 10 else "val", wnid)).mkdir(parents=True)
            Image.fromarray(square(labels[wnid], batch)).save(folder / "a.png")
    ours, theirs = load(preset), load(preset, "dataset.root=folders")
    assert ours.task_sizes == [10] * 10
    for field in ("class_names", "class_order", "fingerprint", "first_task_fingerprint"):
        assert getattr(ours, field) == getattr(theirs, field)


@both_editions
@pytest.mark.parametrize("batch", [6, 10])
def test_a_missing_batch_is_named(edition, batch):
    file = write_batches(edition)[batch]
    file.unlink()
    with pytest.raises(UserError, match=f"lacks these batches of ImageNet64x64: {NAMES[batch]}[.]"):
        load(*TWO)


def test_the_test_images_outlive_the_training_batches():
    for file in write_batches("")[:10]:
        file.unlink()
    options = settings_of(*TWO).dataset
    assert sorted(discover_for_scoring(options)[0].listing.classes) == options.classes
    with pytest.raises(UserError, match="train_data_batch_1, train_data_batch_2"):
        discover(options)


def test_editions_are_not_mixed_and_a_batch_is_not_guessed():
    pickles, arrays, options = write_batches(""), write_batches(".npz"), settings_of(*TWO).dataset
    assert discover(options).train.files == [file.absolute() for file in arrays[:10]]
    arrays[0].unlink()
    assert discover(options).train.files == [file.absolute() for file in pickles[:10]]
    shutil.copy(pickles[2], ROOT)
    with pytest.raises(UserError, match="part1/train_data_batch_3 could each be"):
        discover(options)
    pickles[1].unlink()
    with pytest.raises(UserError, match=r"lacks these batches of ImageNet64x64: train_data_batch_1\.npz"):
        discover(options)


@both_editions
def test_a_damaged_batch_is_named_and_leaves_nothing_wrong_in_the_cache(edition):
    file, settings = write_batches(edition)[3], settings_of(*TWO, "dataset.skip_unreadable=true")
    whole, sound, data = file.read_bytes(), build_scenario(settings).fingerprint, flat(1, 0)[None]
    faults = [
        b"",
        b"<html>Log in</html>",
        whole[: len(whole) // 2],
        {"data": data},
        {"labels": [1]},
        *({"data": data, "labels": labels} for labels in ([0], [1001], [1.5], [], [[1]], [1, 1])),
        *({"data": wrong, "labels": [1]} for wrong in (data[:, :3072], data / 255)),
    ]
    if edition:
        faults.append(whole[:5000] + b"\xff" + whole[5001:])
    for fault in faults:
        file.write_bytes(fault) if isinstance(fault, bytes) else save(file, **fault)
        with pytest.raises(UserError, match=f"{file.name} cannot be read as a batch"):
            build_scenario(settings)
    file.write_bytes(whole)
    assert build_scenario(settings).fingerprint == sound


class Touch:
    def __reduce__(self):
        return open, ("touched", "w")


@both_editions
def test_a_batch_runs_no_code(edition):
    save(write_batches(edition)[0], data=flat(1, 0)[None], labels=[Touch()])
    with pytest.raises(UserError, match="train_data_batch_1"):
        load(*TWO)
    assert not Path("touched").exists()


def test_a_batch_imports_no_other_part_of_numpy():
    write_batches("")[0].write_bytes(b"cnumpy.matlib\ndtype\n.")
    with pytest.raises(UserError, match=r"it names numpy\.matlib\.dtype"):
        load(*TWO)


@both_editions
def test_one_batch_is_in_memory_at_a_time(edition):
    write_batches(edition, [1, 1000, *[449] * 198])
    options = settings_of(*TWO).dataset
    tracemalloc.start()
    try:
        pictures = list(discover(options).train.listing.pictures())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(pictures) == 20
    assert 1 < peak / (200 * 12288) < 1.8


def test_small_images_do_not_stand_in_for_large_ones():
    write_batches(".npz")
    with pytest.raises(UserError, match="imagenet1000 takes images of 224 pixels"):
        load("dataset=imagenet1000")
    data = load("dataset=imagenet1000", "dataset.image_size=64", "split.base=3", "split.order=null")
    assert data.class_names == ["n01440764", "n02119789", "n03255030"]


def test_the_class_folders_of_two_cils_code_are_read_as_folders():
    for batch, split in enumerate(("train_classified", "val_classified")):
        for wnid, label in LABELS.items():
            (ROOT / split / wnid).mkdir(parents=True)
            Image.fromarray(square(label, batch)).save(ROOT / split / wnid / "a.png")
    data = load(*TWO, "dataset.format=folder")
    np.testing.assert_array_equal(data.train[0].pixels(), [square(1, 0), square(1000, 0)])
    np.testing.assert_array_equal(data.test[0].pixels(), [square(1, 1), square(1000, 1)])
