"""Further images of known classes."""

import re
import shutil
from pathlib import Path
from unittest import mock

import pytest
import torch

import cil_lightning
from cil_lightning.cli.commands import classes
from cil_lightning.data.readers import discovery
from cil_lightning.reporting.comparison import compare
from cil_lightning.store.checkpoint_io import load_checkpoint, save_checkpoint
from tests.support import command, picture, probe, refusal, results, stored_state
from tests.tiers import first_in_ci
from tests.upkeep.deliveries import FROZEN, PROBES, deliver, extend

pytestmark = pytest.mark.slow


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


@pytest.mark.parametrize(
    "method", first_in_ci(3, ["post_scaling", "wa", "eeil", "icarl", "reweighting", "smote", "kmedoids", "derpp"])
)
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


def test_stored_statistics_weigh_a_delivery_against_the_images_of_the_parent(first):
    parent = first("method=fetril", "backbone=resnet8", "train.epochs=1")
    child = extend(parent, data := deliver("more", {1: range(20, 23)}))
    features = cil_lightning.load(child).features([first.data / "train/class1", data / "class1"])
    torch.testing.assert_close(stored_state(child)["prototypes"]["means"][1], features.mean(0))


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
    assert "6 images that earlier tasks have set aside" in printed and "24 images that the run has already" in printed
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
    assert results(last)["test_counts"] == [8, 2, 1]
    printed = capsys.readouterr().err
    assert "Skipped 1 image that earlier tasks have set aside" in printed
    assert "Not scored: 3 new test images of classes with no new training images: class1" in printed


def test_a_grown_folder_with_former_names_undoes_neither_a_merge_nor_a_drop(run, capsys):
    run.data = deliver("photos", dict.fromkeys(range(4), range(10)))
    edits = ["--rename", "class0=both", "--rename", "class1=both", "--drop", "class3"]
    classes.main([str(run(*FROZEN)), *edits, "--out", "edited"])
    grown = extend("edited", deliver("photos", {1: range(10, 15)}))
    assert results(grown)["class_names"] == ["both", "class2"] and results(grown)["test_counts"] == [6, 0, 0]
    centres = stored_state(grown)["classifiers"]["kernel_ridge"]
    assert centres["labels"].bincount(centres["counts"].double()).tolist() == [21, 8]
    printed = capsys.readouterr().err
    assert "class1 count as both" in printed and "Skipped the dropped classes class3" in printed
    command(f"extend={grown}", "dataset.root=photos", "dataset.new_classes=[class3]", "output_dir=again")
    assert results("again")["class_names"] == ["both", "class2", "class3"]


def test_a_class_that_may_be_a_known_one_or_a_split_is_refused_with_the_key_that_settles_it(first):
    parent, data = first(*FROZEN), deliver("more", {1: range(20, 24)})
    (data / "class1").rename(data / "Class_1")
    message = refusal(extend, parent, data)
    assert "Class_1 beside class1" in message
    key = re.search("'(dataset.*)'", message)[1]
    assert results(extend(parent, data, key))["class_names"][-1] == "Class_1"
    deliver("shoes/training shoes", dict.fromkeys(range(5, 8), range(4)))
    assert "dataset.layout=classes" in refusal(extend, parent, "shoes")
    assert results(extend(parent, "shoes", "dataset.layout=classes"))["class_names"][3:] == ["training shoes"]
    deliver("wrapped/archive/training_set", {5: range(4)})
    assert results(extend(parent, "wrapped"))["class_names"][3:] == ["class5"]


def test_a_moved_file_counts_under_its_newest_label_alone(first):
    first.data = data = shutil.copytree(first.data, Path("growing"))
    latest = first(*FROZEN)
    (data / "train/class0/3.png").rename(data / "train/class2/mended.png")
    (data / "test/class0/100.png").rename(data / "test/class1/mended.png")
    latest, once = extend(latest, data), first(*FROZEN)
    torch.testing.assert_close(cil_lightning.load(latest)(PROBES), cil_lightning.load(once)(PROBES), atol=1e-4, rtol=0)
    (data / "test/class2/100.png").rename(data / "test/class1/too.png")
    command(f"extend={latest}", "dataset.root=growing", "output_dir=tested")
    ours, theirs = (results(one)["classifiers"]["kernel_ridge"] for one in ("tested", first(*FROZEN)))
    assert ours["confusion_matrix"] == theirs["confusion_matrix"]
    assert list(map(sum, ours["confusion_matrix"])) == [3, 6, 3]


@pytest.mark.parametrize("method", ["replay", "derpp"])
def test_no_exemplar_keeps_an_outdated_label(first, method):
    parent, data = first(f"method={method}", "train.epochs=1", "memory.size=60"), deliver("more", {0: [3]})
    (data / "class0").rename(data / "class2")

    def labels_in(run):
        state = stored_state(run)
        held = state.get("reservoir", state["memory"]["_extra_state"])
        return held["labels"][(held["pixels"] == torch.tensor(picture(0, 3, noise=90))).flatten(1).all(1)].tolist()

    assert (labels_in(parent), labels_in(extend(parent, data))) == ([0], [2])


def test_an_image_that_moves_into_a_dropped_class_leaves_its_old_one(first):
    classes.main([str(first(*FROZEN)), "--drop", "class2", "--out", "edited"])
    (first.data / "train/class0/3.png").rename(first.data / "train/class2/mended.png")
    assert stored_state(extend("edited", first.data))["records"]["kept"]["labels"].bincount().tolist() == [8, 9]


def test_a_class_whose_folder_was_renamed_is_not_emptied(first):
    data = shutil.copytree(first.data / "train", Path("more"))
    (data / "class1").rename(data / "mug")
    assert "Every image of class1 now has another label" in refusal(extend, first(*FROZEN), data)


def test_an_earlier_training_image_among_the_new_test_images_is_not_scored(first):
    assert results(extend(first(*FROZEN), deliver("more", {0: range(20, 24)}, {0: [3, 200]})))["test_counts"] == [12, 1]


def test_frozen_features_score_every_class_without_the_old_images(first):
    parent, data = first(*FROZEN), deliver("more", {3: range(9)}, {3: range(100, 104)})
    with_images = results(extend(parent, shutil.copytree(data, "copy")))["classifiers"]
    deliver(first.data, {3: range(9)}, {3: range(100, 104)})
    once = results(first(*FROZEN, "split.base=4"))["classifiers"]["kernel_ridge"]
    shutil.rmtree(first.data)
    latest = extend(parent, data)
    assert results(latest)["classifiers"] == with_images
    assert with_images["kernel_ridge"]["confusion_matrix"] == once["confusion_matrix"]
    shutil.rmtree(data)
    assert results(extend(latest, deliver("newer", {4: range(5)})))["test_counts"] == [12, 4, 1]


def test_a_missing_image_costs_that_image_and_a_missing_class_every_figure_for_the_whole(first):
    parent, data = first("method=replay", "train.epochs=1"), deliver("more", {3: range(10)})
    (first.data / "test/class0/100.png").unlink()
    (first.data / "test/class1/100.png").write_text("damaged")
    partly = results(extend(parent, shutil.copytree(data, "copy")))
    assert partly["test_counts"] == [10, 2] and partly["missing"] == {"images": 2, "classes": []}
    assert partly["classifiers"]["head"]["last_accuracy"] is not None
    shutil.rmtree(first.data / "test/class2")
    scores = results(extend(parent, data))["classifiers"]["head"]
    assert {
        key
        for key, one in scores.items()
        if "matrix" not in key and (one[-1] if isinstance(one, list) else one) not in (None, {})
    } == {"new_accuracy"}
    assert [one is None for one in scores["accuracy_matrix"][-1]] == [True, False]


def test_a_growing_folder_is_read_once_however_many_deliveries_it_has_been(run):
    run.data = deliver("photos", dict.fromkeys(range(3), range(5)))
    latest = run("method=replay", "train.epochs=1")
    for label in (3, 4):
        deliver("photos", {label: range(5)})
        with mock.patch.object(discovery, "_scan", wraps=discovery._scan) as reading:
            command(f"extend={latest}", "dataset.root=photos", f"output_dir={(latest := f'run_{label}')}")
        assert reading.call_count == 1 and results(latest)["missing"] is None


def test_refusals_give_the_reason_and_write_nothing(first):
    data = deliver("more", {1: range(20, 24)})
    for overrides, reason in (
        (["method=ease"], "classifier subspace_means"),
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
