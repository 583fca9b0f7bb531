"""What a run hands on, what it caches, and what it forgets."""

import csv
import os
import shutil
import stat
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

import cil_lightning
from cil_lightning.cli.commands import classes
from cil_lightning.data.images import checksum
from tests.scenarios.scenes import OPTIONS, save
from tests.support import command, picture, refusal, results
from tests.upkeep.deliveries import FROZEN, PROBES, deliver, evaluated, extend

pytestmark = pytest.mark.slow


def contents(*folders):
    return b"".join(file.read_bytes() for folder in folders for file in Path(folder).rglob("*") if file.is_file())


def forget(source, *paths):
    classes.main([str(source), "--forget", *map(str, paths), "--out", "forgot"])
    return Path("forgot")


def keep_pictures(plugin, task):
    plugin.album = task.new_images.pixels()


@pytest.mark.parametrize("method", ["replay", "derpp"])
def test_the_model_predicts_alone_and_holds_no_picture_and_no_path(run, scripted, method, tmp_path):
    torch.save(run.learner().network.backbones[0].state_dict(), weights := tmp_path / "weights.pt")
    run.data, own = deliver("customer", dict.fromkeys(range(3), range(10))), scripted(end_task=keep_pictures)
    keys = (f"backbone.weights={weights}", f"cache_dir={tmp_path}/cache", "confidence.calibration=held_out", own)
    folder = extend(
        run(f"method={method}", "train.epochs=1", *keys), deliver("more", {3: range(10)}), "trust_code=true"
    )
    pictures = [picture(label, number, noise=90).tobytes() for label in range(4) for number in range(10)]
    model, learning = ((folder / name).read_bytes() for name in ("model.pt", "learning.pt"))
    assert not any(one in model for one in pictures) and sum(one in learning for one in pictures) > 18
    assert os.fsencode(tmp_path.name) not in model and b"customer" not in model
    wanted = cil_lightning.load(folder)(PROBES)
    shutil.move(folder / "model.pt", "sent.pt")
    shutil.rmtree(folder)
    weights.unlink()
    assert torch.equal(cil_lightning.load("sent.pt")(PROBES), wanted)


def test_a_runs_warnings_are_repeated_where_it_is_used_without_their_paths(run, capsys):
    run.data = deliver("customer", dict.fromkeys(range(3), range(5)), dict.fromkeys(range(3), (0,)))
    model = run(*FROZEN, "dataset.benchmark=true") / "model.pt"
    capsys.readouterr()
    cil_lightning.load(model)
    assert "3 of the 3 scored images are also training images" in capsys.readouterr().err
    assert b"customer" not in model.read_bytes()


@pytest.mark.parametrize("gone", [{0: [1, 4, 7], 2: [0]}, {1: range(15)}], ids=["some", "a class"])
def test_on_frozen_features_forgetting_equals_never_having_had_them(run, gone, capsys):
    run.data, options = deliver("photos", dict.fromkeys(range(4), range(15))), (*FROZEN, "split.base=all")
    more = deliver("more", {0: range(20, 26), 4: range(10)})
    source = extend(run(*options), more)
    folder = forget(source, deliver("customer", gone), more / "class0/21.png")
    assert "a run that never had them" in capsys.readouterr().out
    for file in [
        more / "class0/21.png",
        *(run.data / one.relative_to("customer") for one in Path("customer").glob("*/*")),
    ]:
        file.unlink()
    if not any((run.data / "class1").iterdir()):
        (run.data / "class1").rmdir()
    never = extend(run(*options), shutil.copytree(more, "less"))
    ours, theirs = map(cil_lightning.load, (folder, never))
    assert ours.class_names == theirs.class_names and results(folder)["test_counts"] == results(never)["test_counts"]
    torch.testing.assert_close(ours(PROBES), theirs(PROBES), atol=1e-4, rtol=0)
    ours, theirs = (results(one)["classifiers"]["kernel_ridge"] for one in (folder, never))
    assert ours["confusion_matrix"] == theirs["confusion_matrix"]
    assert "forgotten every one" in refusal(extend, folder, "customer")


def test_a_resized_copy_finds_the_picture_to_forget(capsys):
    command(*OPTIONS, f"dataset.root={save('photos', range(20), (32, 48))}", "output_dir=run")
    assert "no record" in refusal(forget, "run", save("stranger", [30])) and not Path("forgot").exists()
    forget("run", save("customer", [3], [70]))
    assert "The run had 2 of them" in capsys.readouterr().out


@pytest.mark.parametrize("method", ["replay", "derpp"])
def test_other_methods_lose_the_pictures_and_say_what_stays(run, method, capsys):
    run.data = deliver("photos", dict.fromkeys(range(3), range(15)))
    source = run(f"method={method}", "train.epochs=1", "memory.size=90", "confidence.calibration=held_out")
    folder, gone = forget(source, deliver("customer", {1: range(10)})), [picture(1, at, noise=90) for at in range(10)]
    assert [sum(one.tobytes() in contents(run) for one in gone) > 0 for run in (source, folder)] == [True, False]
    assert "keep their influence" in capsys.readouterr().out
    assert results(extend(folder, deliver("more", {3: range(5)})))["status"] == "finished"


def test_caches_are_private_follow_the_run_and_forget(run, tmp_path, monkeypatch, undrawn):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "default"))
    torch.save(run.learner("backbone=resnet8").network.backbones[0].state_dict(), "weights.pt")
    shutil.rmtree("default")
    run.data, options = deliver("photos", dict.fromkeys(range(3), range(10))), (*FROZEN, "backbone.weights=weights.pt")
    run(*options, "cache_dir=cache", "dataset.image_size=16")
    classes.main([str(run(*options, "cache_dir=cache")), "--rename", "class2=two", "--out", "named"])
    evaluated("named", deliver("check", {0: range(50, 53)}))
    assert not Path("default").exists()
    files = [file for file in (Path("cache"), *Path("cache").rglob("*")) if file.suffix != ".lock"]
    assert not any(file.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO) for file in files)
    small, evaluated_only = picture(0, 1, noise=90), picture(0, 50, noise=90)
    large = Image.fromarray(small).resize((16, 16), Image.Resampling.BICUBIC)
    traces = [
        one
        for pixels in (small, evaluated_only, large)
        for one in (pixels.tobytes(), checksum(pixels.tobytes()).to_bytes(8))
    ]
    assert all(one in contents("cache") for one in traces)
    forget("named", "photos/class0/1.png", "check")
    assert not any(one in contents("cache") for one in traces)


def test_what_the_weights_have_learned_is_never_scored_though_it_was_forgotten_or_dropped(run, undrawn):
    run.data = deliver("photos", dict.fromkeys(range(3), range(10)))
    classes.main([str(run("method=replay", "train.epochs=1")), "--drop", "class2", "--out", "dropped"])
    folder = forget("dropped", deliver("customer", {0: range(3), 2: range(3)}))
    found = evaluated(folder, "photos")
    assert found["images"] <= 4 and found["unknown"]["images"] <= 2
    before = np.load("dropped/images.npz")["ledger"]
    after = np.load(extend("dropped", "photos", "dataset.new_classes=[class2]") / "images.npz")["ledger"]
    assert sorted(before[["checksum", "role"]].tolist()) == sorted(after[["checksum", "role"]].tolist())


def test_each_classs_change_from_the_parent_is_on_the_same_images(run, undrawn):
    run.data = deliver("photos", dict.fromkeys(range(3), range(20)))
    found = evaluated(
        forget(run(*FROZEN), deliver("customer", {0: [0], 1: [0]})), deliver("photos", {0: range(30, 33)})
    )
    parent, rows = found["parent"], list(csv.DictReader(Path("evaluation/classes.csv").read_text().splitlines()))
    assert parent["images"] < found["images"] and parent["classes_now"]["class2"] == found["classes"][2]["accuracy"]
    for row in (row for row in rows if row["change"]):
        assert float(row["change"]) == parent["classes_now"][row["class"]] - parent["classes"][row["class"]]
