"""Calibration, the unknown score, and runners-up."""

import csv
import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from PIL import Image

import cil_lightning
from cil_lightning import UserError
from cil_lightning.cli.commands import export, predict
from cil_lightning.ops.confidence import ConfidenceFit, unknown_scores
from cil_lightning.reporting.comparison import compare
from tests.support import Runner, assert_same_run, command, make_dataset, picture, refusal, results, stored_state

pytestmark = pytest.mark.slow

FROZEN = ("method=frozen", "backbone=resnet8")
HELD_OUT = ("confidence.calibration=held_out", "confidence.held_out=0.3", "train.epochs=1")


def pictures(labels, numbers, noise):
    return np.stack([picture(label, number, noise=noise) for label in labels for number in numbers])


@pytest.fixture(scope="module")
def noisy(tmp_path_factory):
    """Four classes of 110 pictures, so noisy that many are misjudged."""
    root = tmp_path_factory.mktemp("noisy")
    for label in range(4):
        for split, numbers in (("train", range(110)), ("test", range(1000, 1002))):
            (root / split / f"class{label}").mkdir(parents=True)
            for number, pixels in enumerate(pictures([label], numbers, 250)):
                Image.fromarray(pixels).save(root / split / f"class{label}" / f"{number}.png")
    return root


@pytest.mark.parametrize("scale", [0.01, 1, 300])
def test_the_temperature_of_scaled_true_logits_is_their_scale(scale):
    random = torch.Generator().manual_seed(0)
    logits = 2 * torch.randn(20_000, 5, generator=random)
    labels = torch.multinomial(logits.softmax(1), 1, generator=random)[:, 0]
    assert ConfidenceFit.of(scale * logits + 7, labels).temperature == pytest.approx(scale, rel=0.03)


def test_the_unknown_score_is_the_share_of_better_scores_and_ranks_past_the_ends():
    knots = ConfidenceFit.of(torch.tensor([[1.0, 0], [2, 0], [4, 0]]), torch.zeros(3)).knots
    best = torch.tensor([-9, -0.5, 1, 1.5, 2, 4, 99])
    found = unknown_scores(torch.stack([best, best - 1], dim=1), knots)
    assert found.tolist() == pytest.approx([1, 0.875, 0.75, 0.625, 0.5, 0.25, 0])


@pytest.mark.parametrize("near_copies", [False, True])
def test_on_fresh_images_the_confidence_is_the_accuracy_and_the_false_alarms_are_as_asked(noisy, tmp_path, near_copies):
    data = shutil.copytree(noisy, tmp_path / "data")
    for file in sorted(data.glob("train/*/*.png")) if near_copies else ():
        Image.fromarray(np.asarray(Image.open(file)) ^ 3).save(file.with_stem(f"{file.stem}_again"))
    folder = Runner(data, tmp_path)(*FROZEN)
    found = list(cil_lightning.load(folder).predict(pictures(range(4), range(2000, 2300), 250), reject=0.2))
    accuracy = np.mean([one.top[0][0] == f"class{index // 300}" for index, one in enumerate(found)])
    gap = 0.08 if near_copies else 0.05  # With near copies in different folds, it is 0.24.
    assert 0.35 < accuracy < 0.9 and np.mean([one.confidence for one in found]) == pytest.approx(accuracy, abs=gap)
    assert np.mean([one.label == "unknown" for one in found]) == pytest.approx(0.2, abs=0.05)
    assert results(folder)["confidence"]["images"] == 440 * (1 + near_copies)


@pytest.mark.parametrize("overrides", [FROZEN, ("method=replay", *HELD_OUT)], ids=["frozen", "replay"])
def test_test_images_have_no_part_in_it(run, overrides):
    other = shutil.copytree(run.data, Path("other"))
    (other / "test/class0").rename(other / "test/class1/misfiled")
    one, two = (results(run(*overrides, f"dataset.root={data}")) for data in (run.data, other))
    assert one["confidence"] == two["confidence"] is not None and one["classifiers"] != two["classifiers"]


def test_no_method_sees_a_held_out_image(noisy, tmp_path, scripted):
    seen, run = set(), Runner(noisy, tmp_path)
    spy = scripted(plan=lambda plugin, task, plan: seen.update(one.numpy().tobytes() for one in plan.images.pixels()))
    folder = run("method=replay", "backbone=resnet8", "train.epochs=1", "train.batch_size=64", spy, HELD_OUT[0])
    held = stored_state(folder)["records"]["kept"]["rows"]
    assert (len(held), len(seen)) == (44, 396) and not seen & {one.numpy().tobytes() for one in held}
    assert cil_lightning.load(folder).temperature == results(folder)["confidence"]["temperature"] != 1


def test_by_default_no_run_loses_an_image_and_one_that_does_is_not_ranked_with_the_others(noisy, tmp_path):
    run, brief = Runner(noisy, tmp_path), ("method=replay", "train.epochs=1", "train.batch_size=128")
    folders = [run(*FROZEN), run(*brief), run(*brief, HELD_OUT[0])]
    assert [stored_state(one)["images_seen"] for one in folders] == [440, 440, 396]
    assert [len(table.rows) for table in compare(folders).tables] == [2, 1]
    renamed = run(*FROZEN, "dataset.name=cifar100")
    assert_same_run(renamed, folders[0])


def test_an_uncalibrated_run_keeps_its_scores(run):
    command("method=finetune", "train.epochs=1", "split.max_tasks=1", "output_dir=digits")
    for folder in (run("method=replay", "train.epochs=1"), "digits"):
        predictor, images = cil_lightning.load(folder), torch.rand(3, 3, 8, 8)
        assert results(folder)["confidence"] is None
        assert torch.equal(predictor(images), predictor.scores(images).softmax(1))
        with pytest.raises(UserError, match="not calibrated"):
            predictor.predict([], reject=0.1)
    assert "never trains" in refusal(run, "method=replay", "confidence.calibration=cross_validation")


@pytest.mark.parametrize(("method", "images"), [("replay", 20), ("fcs_gaussian", 20), ("pass", None)])
def test_an_extension_is_calibrated_on_old_classes_too_or_not_at_all(run, method, images):
    parent, data = run(f"method={method}", *HELD_OUT), make_dataset(Path("new"), [10], [2], first=6)
    kept = stored_state(parent)["records"]["kept"]["rows"]
    assert (len(kept), kept.dtype == torch.uint8) == (17, method == "replay"), (
        "Only a method with exemplars keeps pixels."
    )
    command(f"extend={parent}", f"dataset.root={data}", "output_dir=more")
    assert (results("more")["confidence"] or {}).get("images") == images


def test_the_command_the_predictor_and_the_onnx_file_agree(run):
    folder, images = run(*FROZEN), np.concatenate([pictures([0, 3], [500], 50), np.zeros((1, 8, 8, 3), np.uint8)])
    for number, pixels in enumerate(images):
        Image.fromarray(pixels).save(f"{number}.png")
    limit = np.mean(sorted(one.unknown_score for one in cil_lightning.load(folder).predict(images))[1:])
    predict.main([str(folder), "0.png", "1.png", "2.png", "--top=99", f"--reject={1 - limit}", "--csv=out.csv"])
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert list(rows[0])[:5] == ["path", "class", "confidence", "class_2", "confidence_2"] and len(rows[0]) == 16
    export.main([str(folder), "run.onnx"])
    inputs = {"images": np.ascontiguousarray(images.transpose(0, 3, 1, 2) / 255, np.float32)}
    chances, unknown = onnxruntime.InferenceSession("run.onnx").run(["probabilities", "unknown_score"], inputs)
    for row, own, score, found in zip(rows, chances, unknown, cil_lightning.load(folder).predict(images), strict=True):
        listed = [float(row[key]) for key in row if key.startswith("confidence")]
        assert (
            listed == pytest.approx(sorted(own, reverse=True), abs=1e-3)
            and row["class_2"] == f"class{own.argsort()[-2]}"
        )
        assert (
            float(row["unknown_score"])
            == pytest.approx(score, abs=1e-3)
            == pytest.approx(found.unknown_score, abs=1e-3)
        )
        assert (row["class"], row["unknown"]) == (("unknown", "true") if score > limit else (found.label, "false"))
        assert row["likeliest_class"] == found.label and len(found) == 3
    assert sorted(row["unknown"] for row in rows) == ["false", "false", "true"]
    for option, reason in (
        ("--reject=5", "between 0 and 1"),
        ("--reject=0.001", "0.0157 or more"),
        ("--top=0", "one class"),
    ):
        assert reason in refusal(predict.main, [str(folder), "0.png", option])


@pytest.mark.parametrize(("scenario", "offered"), [("class", True), ("online", False)])
def test_calibration_is_suggested_only_to_a_run_that_can_have_it(run, capsys, scenario, offered):
    run("method=er", f"scenario={scenario}", "train.epochs=1")
    assert ("confidence.calibration=held_out" in capsys.readouterr().out) == offered
