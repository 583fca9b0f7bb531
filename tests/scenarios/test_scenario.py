import pytest
import torch

from cil_lightning.data.images import Images
from cil_lightning.scenarios.building import build_scenario
from cil_lightning.scenarios.class_incremental import class_order, task_sizes
from tests.support import make_dataset, settings_of


def contents(tasks):
    return {image.numpy().tobytes() for images in tasks for image in images.pixels()}


def test_the_published_class_orders():
    assert class_order(["x"] * 100, 1993)[:5] == [68, 56, 78, 8, 23]
    assert class_order(["x"] * 200, 1993)[:5] == [168, 136, 51, 9, 183]
    assert class_order(["a", "b", "c"], ["c", 0]) == [2, 0]


@pytest.mark.parametrize(
    ("classes", "overrides", "sizes"),
    [
        (10, ["split.base=5", "split.increment=2"], [5, 2, 2, 1]),
        (10, ["split.base=0", "split.increment=5"], [5, 5]),
        (10, ["split.base=4", "split.increment=1", "split.max_tasks=2"], [4, 1]),
        (20, [], [10, 2, 2, 2, 2, 2]),
        (2, [], [2]),
        (10, ["split.increment=[2,1,3]"], [4, 2, 1, 3]),
        (6, ["split.increment=[2,1,3]"], [2, 1, 3]),
        (10, ["split.base=2", "split.increment=[2,1,3]", "split.max_tasks=3"], [2, 2, 1]),
    ],
)
def test_task_sizes(classes, overrides, sizes):
    assert (
        task_sizes(classes, settings_of("dataset=custom", "method=finetune", *overrides).split, extending=False)
        == sizes
    )


def test_an_unsplit_folder_gets_one_stratified_split_for_every_seed(tmp_path):
    root = make_dataset(tmp_path, [10, 2, 1, 20], []) / "train"
    options = (
        "dataset=custom",
        "method=finetune",
        f"dataset.root={root}",
        "dataset.image_size=8",
        "split.base=4",
        "split.order=null",
    )
    one, other = (build_scenario(settings_of(*options, f"seed={seed}")) for seed in (0, 1))
    assert (one.train[0].counts(4).tolist(), one.test[0].counts(4).tolist()) == ([8, 1, 1, 16], [2, 1, 0, 4])
    assert contents(one.test) == contents(other.test) and not contents(one.test) & contents(one.train)
    assert "class2" in one.notices[0]


def test_validation_images_come_out_of_the_training_set(run):
    whole, held = (build_scenario(settings_of(*run.arguments(f"split.validation={share}"))) for share in (0, 0.25))
    assert contents(held.train) | contents(held.test) == contents(whole.train)
    assert not contents(held.train) & contents(held.test)


def test_shots_thin_only_the_later_classes(run):
    data = build_scenario(settings_of(*run.arguments("split.shots=2")))
    assert [len(images) for images in data.train] == [35, 4, 2]
    assert "last task is smaller" in data.notices[0]
    data = build_scenario(settings_of(*run.arguments("split.first_shots=2")))
    assert [len(images) for images in data.train] == [6, 18, 10]


def test_joined_images_keep_their_pixels_labels_and_order():
    one, other = (
        Images.of(torch.arange(n, n + 3, dtype=torch.uint8).view(3, 1, 1, 1), torch.arange(3)) for n in (0, 7)
    )
    joined = Images.joined([other[1:], one[:0], one[2:] + other[:1], one[:1]])
    assert (joined.pixels().flatten().tolist(), joined.labels.tolist()) == ([8, 9, 2, 7, 0], [1, 2, 2, 0, 0])
