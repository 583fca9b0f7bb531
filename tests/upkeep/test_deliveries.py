"""Further images of known classes."""

import shutil
from pathlib import Path

import pytest
import torch
from PIL import Image

import cil_lightning
from cil_lightning import classes
from cil_lightning.reporting.comparison import compare
from cil_lightning.store.tensors import load_checkpoint, save_checkpoint
from tests.support import command, picture, probe, refusal, results, stored_state

PROBES = torch.rand(20, 3, 8, 8, generator=torch.Generator().manual_seed(0))
FROZEN = ("method=frozen", "backbone=resnet8", "classifiers.kernel_ridge.per_class=4")


def deliver(root, train, test=None):
    """Each maps a class's number to the numbers of its pictures."""
    for split, pictures in (("train", train), ("test", test)) if test else (("", train),):
        for label, numbers in pictures.items():
            (folder := Path(root, split, f"class{label}")).mkdir(parents=True, exist_ok=True)
            for number in numbers:
                Image.fromarray(picture(label, number, noise=90)).save(folder / f"{number}.png")
    return Path(root).absolute()


def extend(parent, data, *overrides):
    command(f"extend={parent}", f"dataset.root={data}", f"output_dir={data}_run", *overrides)
    return Path(f"{data}_run")


def exemplars(folder):
    memory = stored_state(folder)["memory"]["_extra_state"]
    return [
        (int(label), pixels.numpy().tobytes()) for label, pixels in zip(memory["labels"], memory["pixels"], strict=True)
    ]


@pytest.fixture
def first(run):
    run.data = deliver("first", dict.fromkeys(range(3), range(9)), dict.fromkeys(range(3), range(100, 104)))
    return run


@pytest.mark.parametrize("method", [FROZEN, ("method=simplecil", "backbone=resnet8")], ids=["frozen", "simplecil"])
def test_on_frozen_features_deliveries_equal_one_run_over_all_images(first, method):
    deliveries = [
        ({0: range(9, 15), 3: range(7)}, {0: range(102, 107), 3: range(100, 103)}),
        ({1: range(7, 12), 3: range(7, 9)}, None),  # No new class and no test split; two pictures come again.
    ]
    latest, whole = first(*method), shutil.copytree(first.data, "whole")
    for number, (train, test) in enumerate(deliveries):
        latest = extend(latest, deliver(f"delivery{number}", train, test))
        deliver(whole, train, test or {0: []})
    once = first(*method, "dataset.root=whole")
    ours, theirs = (cil_lightning.load(one) for one in (latest, once))
    torch.testing.assert_close(ours(PROBES), theirs(PROBES), atol=1e-4, rtol=0)
    torch.testing.assert_close(ours.unknown_scores(PROBES), theirs.unknown_scores(PROBES), atol=1e-3, rtol=0)
    assert (results(latest)["task_sizes"], results(latest)["test_counts"]) == ([3, 1, 0], [12, 6, 0])
    (scores,), (wanted,) = (results(one)["classifiers"].values() for one in (latest, once))
    assert scores["confusion_matrix"] == wanted["confusion_matrix"] and scores["accuracy_matrix"][-1][-1] is None
    assert "3 + 1 + 0 classes" in compare([latest]).tables[0].title


def test_past_the_limit_of_kept_features_no_image_is_lost(first):
    parent = first(*FROZEN, "confidence.kept_features=20")
    state = stored_state(extend(parent, deliver("more", {0: range(9, 15)})))
    centres, kept = state["classifiers"]["kernel_ridge"], state["records"]["kept"]
    assert centres["labels"].bincount(centres["counts"].double()).tolist() == [15, 9, 9]
    assert len(kept["labels"]) == 20 and results("more_run")["confidence"]["images"] == 20


@pytest.mark.parametrize("method", ["post_scaling", "wa", "eeil", "icarl", "reweighting", "smote", "kmedoids", "derpp"])
def test_a_method_with_exemplars_learns_what_a_known_class_now_also_looks_like(first, method):
    rates = ("train.optimizer=adam", "train.lr=0.001", "train.first.lr=null", "train.epochs=8")
    rates = ("train.epochs=20",) if method in ("wa", "eeil") else rates  # Their rates drop early.
    parent = first(f"method={method}", *rates, "dataset.augment.pad=0", "dataset.augment.flip=false")
    data = deliver("more", {7: range(12)}, {7: range(100, 106)})
    for split in ("train", "test"):
        (data / split / "class7").rename(data / split / "class1")
    longer = ["train.epochs=20"] * (method == "kmedoids")  # Under-sampled, its epoch is two steps.
    scored = results(extend(parent, data, *longer))
    assert scored["class_names"] == ["class0", "class1", "class2"] and scored["test_counts"] == [12, 6]
    assert min(scored["classifiers"][scored["headline"]]["accuracy_matrix"][-1]) > 80


def test_a_known_class_shares_its_exemplars_between_old_and_new_images(first):
    parent = first("method=replay", "train.epochs=1")
    before, after = exemplars(parent), exemplars(extend(parent, deliver("more", {1: range(20, 30)})))
    assert [label for label, _ in after] == [0] * 6 + [1] * 6 + [2] * 6
    assert after[:6] == before[:6] and after[12:] == before[12:] and after[7:12:2] == before[6:9]
    assert {pixels for _, pixels in after[6:12:2]} < {picture(1, at, noise=90).tobytes() for at in range(20, 30)}


def test_no_scored_image_is_trained_on_when_a_folder_has_grown(run, capsys):
    run.data = deliver("photos", dict.fromkeys(range(3), range(10)))
    parent = run(*FROZEN)
    grown = extend(parent, deliver("photos", {0: range(10, 17), 3: range(10)}))
    printed = capsys.readouterr().err
    assert "6 images that earlier tasks are scored on" in printed and "already learned 24" in printed
    assert stored_state(grown)["classifiers"]["kernel_ridge"]["counts"].sum() == 39
    assert results(grown)["test_counts"] == [6, 2] and "duplicate_images" not in str(results(grown)["warnings"])


def test_old_tasks_stay_scored_when_test_images_are_added_and_a_dropped_class_is_deleted(first, capsys):
    classes.main([str(first(*FROZEN)), "--drop", "class2", "--out", "edited"])
    for split in ("train", "test"):
        shutil.rmtree(first.data / split / "class2")
    deliver(first.data, {0: range(20, 24)}, {0: [200, 201]})
    later = extend("edited", first.data)
    assert results(later)["test_counts"] == [8, 2]
    (first.data / "test/class1/100.png").unlink()
    last = extend(later, deliver("more", {0: [101, 30], 5: range(5)}, {5: [100], 1: [300, 301, 302]}))
    assert results(last)["test_counts"] == [0, 2, 1]
    printed = capsys.readouterr().err
    assert "gone or changed: class0, class1." in printed and "Not trained on: 1 images" in printed
    assert "Not scored: 3 new test images of classes with no new training images: class1" in printed


def test_a_grown_folder_with_former_names_does_not_undo_a_merge(run, capsys):
    run.data = deliver("photos", dict.fromkeys(range(4), range(10)))
    edits = ["--rename", "class0=both", "--rename", "class1=both", "--drop", "class3"]
    classes.main([str(run(*FROZEN)), *edits, "--out", "edited"])
    grown = extend("edited", deliver("photos", {1: range(10, 15)}))
    assert results(grown)["class_names"] == ["both", "class2", "class3"] and results(grown)["test_counts"] == [6, 0, 2]
    centres = stored_state(grown)["classifiers"]["kernel_ridge"]
    assert centres["labels"].bincount(centres["counts"].double()).tolist() == [21, 8, 8]
    printed = capsys.readouterr().err
    assert "class1 count as both" in printed and "dropped, and are learned anew as the data has them: class3" in printed


def test_a_misspelt_class_and_a_changed_label_are_pointed_out(first, capsys):
    data = deliver("more", {0: range(3), 1: range(20, 24)})
    (data / "class0").rename(data / "class2")
    (data / "class1").rename(data / "Class_1")
    assert "3 training images were learned as another class" in str(results(extend(first(*FROZEN), data))["warnings"])
    assert "Class_1 beside class1" in capsys.readouterr().err


def test_an_earlier_training_image_among_the_new_test_images_is_a_warning(first):
    folder = extend(first(*FROZEN), deliver("more", {0: range(20, 24)}, {0: [3, 200]}))
    assert "1 of the new scored images were training images" in str(results(folder)["warnings"])


def test_refusals_give_the_reason_and_write_nothing(first):
    data = deliver("more", {1: range(20, 24)})
    for overrides, reason in (
        (["method=pass"], "plugin rotations"),
        (["method=fcs_gaussian", "train.epochs=0"], "classifier gaussian"),
        (["method=replay", probe("Stop")], "takes_known_classes"),
    ):
        message = refusal(extend, first("train.epochs=1", *overrides), data, "trust_code=true")
        assert "already knows these classes: class1" in message and reason in message
    assert "Give it new ones" in refusal(extend, first(*FROZEN), deliver("same", {1: range(9)}))
    early = first("method=simplecil", "confidence.calibration=none")
    stored = load_checkpoint(early / "model.pt")
    stored["learner"]["classifier_attributes"] = {}  # as before the sums' lengths were kept
    save_checkpoint(early / "model.pt", stored)
    assert "classifier nearest_mean" in refusal(extend, early, data)
    assert not list(Path().glob("*_run"))
