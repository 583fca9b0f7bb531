"""What a run says of its data before it trains."""

import shutil
from pathlib import Path

import pytest
from PIL import Image

from cil_lightning.reporting.comparison import compare
from tests.support import command, probe, results

CLASSES = "6 classes (training+scored images): class0 (12+3), class1 (9+1), class2 (14+4)"


def test_a_run_prints_what_it_found(run, capsys):
    run("method=finetune", "train.epochs=1")
    told = capsys.readouterr().err
    assert all(text in told for text in ("Trained on 63 images from train/", "Scored on 12 images from test/", CLASSES))


def test_a_run_on_part_of_the_data_counts_only_that_part(run, capsys):
    run("dry_run=true", "split.max_tasks=2", "split.shots=2")
    told = capsys.readouterr().out
    assert f"Trained on {12 + 9 + 14 + 2 + 2} of 63 images" in told and "Scored on 11 of 12 images" in told


def test_a_run_counts_the_training_images_that_only_calibrate(run, capsys):
    run("dry_run=true", "confidence.calibration=held_out")
    told = capsys.readouterr().out
    assert "Trained on 59 of 63 images" in told and "Held out 4 images, to calibrate" in told


@pytest.mark.parametrize("options", [["method=wa", "output_dir=run"], ["method=wa"], ["-m", "method=wa,bic"]])
def test_a_dry_run_prints_the_plan_and_makes_no_run(run, capsys, options):
    command(*run.arguments("dry_run=true", "split.base=1", "split.increment=[2,1,2]", *options))
    told = capsys.readouterr().out
    tasks = (
        "Task 2, 23 training and 5 scored images: class1, class2\n",
        "Task 3, 7 training and 2 scored images: class3\n",
    )
    assert all(text in told for text in (CLASSES, *tasks, "weight_aligning:", "temperature: 2"))
    assert not Path("run").exists() and not [*Path().rglob("results.json"), *Path().rglob("config.yaml")]


def test_a_benchmarks_images_in_both_splits_are_counted_named_and_recorded_once(run, tmp_path, capsys, monkeypatch):
    run.data = shutil.copytree(run.data, tmp_path / "data")
    Image.open(run.data / "train/class0/004.png").save(run.data / "test/class0/again.bmp")
    shutil.copy(run.data / "train/class1/002.png", run.data / "test/class5")
    monkeypatch.setenv("STOP_AT_STEP", "8")
    with pytest.raises(SystemExit):
        run("method=wa", "dataset.benchmark=true", probe("Stop"))
    assert "Warning: 2 of the 14 scored images" in capsys.readouterr().err
    command(f"resume={run.last}", "trust_code=true")
    (warning,) = (found for found in results(run.last)["warnings"] if found["task"] is None)
    assert warning["kind"] == "duplicate_images"
    assert f"{run.data}/test/class0/again.bmp = {run.data}/train/class0/004.png" in warning["message"]
    assert "duplicate images" in compare([run.last]).tables[0].notes[0]
