import csv
import shutil
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import roc_auc_score

import cil_lightning
from cil_lightning.cli.commands import classes
from tests.support import command, make_dataset, refusal, results
from tests.upkeep.deliveries import evaluated

FROZEN = ("method=frozen", "backbone=resnet8")


def test_the_figures_equal_a_loop_over_predictions(run, capsys):
    odd, data = '=<b>&"x"', make_dataset(Path("check"), [], [4] * 8) / "test"
    classes.main([str(run(*FROZEN)), "--rename", f"class2={odd}", "--out", "named"])
    for file in sorted((data / "class2").iterdir())[:3]:
        file.rename(data / "class0" / f"misfiled{file.name}")
    found = evaluated("named", data)
    predictions = list(cil_lightning.load("named").predict(data))
    known = [one for one in predictions if one.path.parent.name < "class6"]
    pairs = Counter((one.path.parent.name.replace("class2", odd), one.label) for one in known)
    assert found["accuracy"] == pytest.approx(100 * sum(count for (a, b), count in pairs.items() if a == b) / 24)
    assert found["mean_confidence"] == pytest.approx(100 * sum(one.confidence for one in known) / 24, abs=1e-2)
    assert found["confusions"][0] == {"true": "class0", "predicted": odd, "images": pairs["class0", odd]}
    assert found["classes"][0] == {"name": "class0", "images": 7, "accuracy": 100 * pairs["class0", "class0"] / 7} | {
        "precision": 100 * pairs["class0", "class0"] / sum(one.label == "class0" for one in known)
    }
    auroc = roc_auc_score([one not in known for one in predictions], [one.unknown_score for one in predictions])
    assert (found["unknown"]["classes"], found["unknown"]["auroc"]) == (["class6", "class7"], pytest.approx(auroc))
    page = Path("evaluation/index.html").read_text()
    assert "<b>&" not in page and "=&lt;b&gt;" in page and Path("evaluation/mistakes.png").stat().st_size > 10**4
    assert f"'{odd}" in [row[0] for row in csv.reader(Path("evaluation/classes.csv").read_text().splitlines())]
    assert f"class2 count as {odd}" in capsys.readouterr().out


def test_every_layout_of_the_test_images_gives_the_runs_own_figure(run, undrawn, capsys):
    folder, files = run("method=replay", "train.epochs=1"), sorted((run.data / "test").glob("*/*.png"))
    labels = [file.parent.name for file in files]
    pq.write_table(pa.table({"photo": [file.read_bytes() for file in files], "label": labels}), "one.parquet")
    shutil.copytree(run.data / "test", "alone/test")
    Path("listed").mkdir()
    lines = [f"{shutil.copy(file, f'listed/{at}.png')[7:]},{file.parent.name}" for at, file in enumerate(files)]
    Path("listed/labels.csv").write_text("\r\n".join(["file_name,label", *lines]), encoding="utf-8-sig")
    wanted = results(folder)["classifiers"]["head"]["last_accuracy"]
    for place in (
        [run.data],
        [run.data / "test"],
        ["alone"],
        ["listed"],
        ["one.parquet", "dataset.image_column=photo"],
    ):
        found = evaluated(folder, *place)
        assert (found["images"], found["accuracy"], found["trained_on"]) == (12, wanted, 0)
    assert "has learned all 63" in refusal(evaluated, folder, run.data / "train")
    shutil.copytree(run.data / "train/class0", "alone/test/class1/learned")
    found = evaluated(folder, "alone")
    assert (found["images"], found["accuracy"], found["trained_on"]) == (12, wanted, 12)
    assert evaluated(shutil.copy(folder / "model.pt", "handed_on.pt"), "alone")["trained_on"] is None
    assert "No record of the run's training images" in capsys.readouterr().out


def test_the_change_from_a_parent_that_moved_with_it_and_had_other_classes(run, undrawn, capsys):
    data = make_dataset(Path("check"), [], [5] * 7) / "test"
    Path("runs").mkdir()
    run("method=finetune", "train.epochs=1").rename("runs/first")
    command(
        "extend=runs/first", f"dataset.root={make_dataset(Path('new'), [9], [1], first=6)}", "output_dir=runs/second"
    )
    Path("runs").rename("moved")
    before, after = (
        [one.label == one.path.parent.name for one in cil_lightning.load(f"moved/{name}").predict(data)][:30]
        for name in ("first", "second")
    )
    found = evaluated("moved/second", data)["parent"]
    assert [found[key] for key in ("images", "accuracy", "accuracy_now")] == [
        30,
        100 * sum(before) / 30,
        100 * sum(after) / 30,
    ]
    assert found["mended"] - found["broken"] == sum(after) - sum(before) != 0
    Path("moved/first").rename("away")
    assert evaluated("moved/second", data)["parent"] is None and "--parent" in capsys.readouterr().err
    assert evaluated("moved/second", data, "--parent", "away")["parent"]["accuracy"] == found["accuracy"]


def test_a_parents_merged_classes_count_as_one(run, undrawn):
    classes.main([str(run(*FROZEN)), "--rename", "class1=class0", "--drop", "class2", "--out", "merged"])
    found = evaluated("merged", run.data)
    answers = [
        one.label for one in cil_lightning.load(run.last).predict([run.data / f"test/class{at}" for at in (0, 1)])
    ]
    assert (found["images"], found["parent"]["images"], found["unknown"]["classes"]) == (8, 8, ["class2"])
    assert found["parent"]["classes"]["class0"] == 25 * sum(name in ("class0", "class1") for name in answers) > 0


def test_refusals(run, undrawn):
    folder, data = run(*FROZEN), shutil.copytree(run.data / "test", Path("check"))
    assert "knows" in refusal(evaluated, folder, make_dataset(Path("other"), [], [2, 2], first=8))
    assert "is a file" in refusal(evaluated, folder, data, "--out", data / "class0/000.png")
    assert "no class or split" in refusal(evaluated, folder, data / "class0")
    assert "Did you mean 'dataset.layout'" in refusal(evaluated, folder, data, "dataset.layot=classes")
    classes.main([str(folder), "--drop", "class0", "--rename", "class1=class0", "--out", "reused"])
    assert "ambiguous: class1 is now class0" in refusal(evaluated, "reused", data)
    (data / "class0/broken.png").write_text("no")
    assert "broken.png" in refusal(evaluated, folder, data) and not Path("evaluation").exists()
    assert "broken.png" in evaluated(folder, data, "dataset.skip_unreadable=true")["skipped"][0]


def test_an_evaluation_replaces_an_earlier_one_but_no_file_of_the_users(run, undrawn):
    Path("evaluation").mkdir()
    Path("evaluation/images.csv").write_text("My labels")
    folder = run(*FROZEN)
    assert [
        evaluated(folder, run.data / split)["images"]
        for split in ("test", make_dataset(Path("more").absolute(), [], [5] * 6))
    ] == [12, 30]
    assert Path("evaluation/images.csv").read_text() == "My labels"
    assert len(Path("evaluation/images-2.csv").read_text().splitlines()) == 1 + 30
