"""No picture is both learned and scored, however it was saved again."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.stats import binomtest

from cil_lightning.common.errors import UserError
from cil_lightning.data.pictures.decoding import Decoder
from cil_lightning.metrics.continual import interval
from cil_lightning.scenarios.building import build_scenario
from cil_lightning.scenarios.ledger import Past, Role
from tests.scenarios.scenes import OPTIONS, save, scene
from tests.support import command, results, settings_of
from tests.upkeep.deliveries import evaluated

SCENES = np.stack([scene(seed) for seed in range(40)]).astype(int)


def scenes_in(images):
    return [int(np.abs(SCENES - one).sum((1, 2, 3)).argmin()) for one in images.pixels().numpy()]


def scenario_of(root, *overrides):
    return build_scenario(settings_of(*OPTIONS, f"dataset.root={root}", *overrides))


@pytest.mark.parametrize("split", [(), ("split.validation=0.25",), ("confidence.calibration=held_out",)])
def test_copies_stay_on_one_side_of_every_split(split):
    found = scenario_of(save("photos", range(40), (32, 48, 70)), "confidence.held_out=0.2", *split)
    sides = [scenes_in(images) for images in (*found.train, *found.test, found.held_out) if images is not None]
    assert sum(len(set(side)) for side in sides) == len(set().union(*sides)) == (32 if "split" in str(split) else 40)
    assert len(sides[1]) == 24 and "80 of 120 images are copies" in " ".join(found.notices)


def test_the_search_can_be_left_to_equal_pixels_and_a_benchmark_keeps_its_test_set():
    save("photos/train", range(20))
    save("photos/test", [0, 1, 20, 21], (32, 48))
    keys = ([], ["dataset.near_copies=false"], ["dataset.benchmark=true", "split.base=2"])
    assert [len(scenario_of("photos", *one).test[0]) for one in keys] == [4, 6, 8]


def test_a_stored_search_is_not_made_again():
    settings = settings_of(*OPTIONS, f"dataset.root={save('photos', range(20), (32, 48))}")
    first = build_scenario(settings)
    assert build_scenario(settings, first.past).fingerprint == first.fingerprint
    assert build_scenario(settings, Past(first.past.ledger, first.past.copies[:0])).fingerprint != first.fingerprint


def test_copies_of_last_months_pictures_flatter_no_figure(undrawn):
    command(*OPTIONS, f"dataset.root={save('january', range(30))}", "output_dir=first")
    shutil.rmtree("january")
    command("extend=first", f"dataset.root={save('february', range(32), (48, 70))}", "output_dir=second")
    before, after = (np.load(f"{name}/images.npz")["ledger"]["role"] for name in ("first", "second"))
    assert [int((roles == Role.TRAINED).sum()) for roles in (before, after)] == [24, 24 + 2 * 26]
    assert results("second")["test_counts"] == [6, 0]
    found = evaluated("second", save("check", range(40), (40, 60)))
    assert (found["trained_on"], found["images"]) == (2 * 26, 2 * 14)
    assert found["accuracy_interval"] == pytest.approx(interval(found["accuracy"], 14))


def test_a_picture_in_two_classes_is_refused_by_its_paths():
    shutil.copy(Path(save("photos", range(8)), "class0/2_32.png"), "photos/class1/mine.png")
    with pytest.raises(UserError, match=r"class0/2_32\.png = .*class1/mine\.png"):
        scenario_of("photos")


def test_a_class_whose_name_is_not_utf8_is_refused_but_such_a_root_is_not():
    root = Path(save("photos", range(8))).rename(os.fsdecode(b"caf\xe9"))
    command(*OPTIONS, f"dataset.root={root}", "output_dir=run")
    command("resume=run")
    (root / "class1").rename(root / os.fsdecode(b"th\xe9"))
    with pytest.raises(SystemExit, match=r"not UTF-8: .*th\\udce9"):
        command(*OPTIONS, f"dataset.root={root}", "output_dir=other")


@pytest.mark.parametrize(("right", "images"), [(12, 12), (0, 5), (69, 100), (1, 1)])
def test_the_interval_is_wilsons(right, images):
    wanted = binomtest(right, images).proportion_ci(method="wilson")
    assert interval(100 * right / images, images) == pytest.approx([100 * wanted.low, 100 * wanted.high], abs=1e-9)


def test_by_default_own_images_are_one_task_of_frozen_with_a_count_and_an_interval(capsys):
    save("photos", range(20))
    Path("photos/class2").mkdir()
    for number in range(5):
        Image.fromarray(Decoder(32).decode(scene(100 + number))).save(f"photos/class2/{number}.png")
    command(*OPTIONS, "dataset.root=photos", "output_dir=run")
    printed = capsys.readouterr().out
    assert (results("run")["method"], results("run")["task_sizes"]) == ("frozen", [3])
    assert "% on 5 images (95% interval: " in printed and "orgetting" not in printed and "F_t" not in printed
    command("-m", *OPTIONS, "dataset.root=photos", "method=frozen,simplecil", "output_dir=sweep")
    assert [results(f"sweep/{job}")["task_sizes"] for job in range(2)] == [[2, 1]] * 2


def test_a_near_copy_in_another_class_is_named_and_keeps_its_group_out_of_the_test_images():
    save("photos", range(40))
    for number in range(0, 20, 2):
        Image.fromarray(scene(number)).resize((50, 50)).save(f"photos/class1/misfiled{number}.png")
    found = scenario_of("photos")
    assert not set(scenes_in(found.test[0])) & set(range(0, 20, 2)) and len(found.test[0]) == 2 + 4
    assert "20 images have a near copy in another class" in " ".join(found.notices)
