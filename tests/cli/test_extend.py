import shutil

import pytest

import cil_lightning
from cil_lightning.cli.commands import evaluate, export, predict
from cil_lightning.reporting.comparison import compare
from tests.support import assert_same_run, command, make_dataset, probe, refusal, results
from tests.tiers import first_in_ci, thorough

pytestmark = pytest.mark.slow


@pytest.fixture
def old_data(run, tmp_path):
    run.data = shutil.copytree(run.data, tmp_path / "old")
    return run.data


def extend(parent, data, *overrides):
    folder = data.with_name(f"{data.name}_run")
    command(f"extend={parent}", "dataset=custom", f"dataset.root={data}", f"output_dir={folder}", *overrides)
    return folder


@pytest.mark.parametrize("method", first_in_ci(3, ["fcs", "fcs_gaussian", "icarl", "bic", "der", "fetril", "il2m"]))
def test_extending_equals_having_had_the_class_from_the_start(run, old_data, tmp_path, method):
    whole = run(f"method={method}")
    for split in ("train", "test"):
        (tmp_path / "new" / split).mkdir(parents=True)
        (old_data / split / "class5").rename(tmp_path / "new" / split / "class5")
    parent = run(f"method={method}")
    before = {file: file.read_bytes() for file in parent.rglob("*") if file.is_file()}
    shutil.rmtree(old_data / "train")
    assert_same_run(extend(parent, tmp_path / "new"), whole)
    assert before == {file: file.read_bytes() for file in parent.rglob("*") if file.is_file()}


def test_old_classes_whose_images_are_gone_are_not_scored(run, old_data, tmp_path, capsys):
    parent = run("method=replay")
    shutil.rmtree(old_data)
    second = extend(parent, make_dataset(tmp_path / "new", [5], [2], first=6))
    assert "not scored" in capsys.readouterr().out
    third = extend(second, make_dataset(tmp_path / "newer", [5, 4], [1, 2], first=7))
    scores = results(third)["classifiers"]["nearest_mean"]
    assert (results(third)["test_counts"], scores["accuracy_matrix"][-1]) == ([0, 0, 0, 2, 3], [None] * 3 + [100, 100])
    assert scores["forgetting"][-2:] == scores["accuracy"][-2:] == [None, None]
    assert cil_lightning.load(third).class_names == [f"class{label}" for label in range(9)]
    table = compare([third]).tables[0]
    assert "task 1, 2, 3 not scored" in table.title and table.rows[0].label.endswith("(scored on 3 of 9 classes)")


@pytest.mark.parametrize("devices", [1, thorough(2)])
def test_a_backbone_that_no_longer_trains_scores_them_by_kept_features(run, old_data, tmp_path, devices):
    parent, data = run("method=fcs_gaussian"), make_dataset(tmp_path / "new", [5], [2], first=6)
    wanted = results(extend(parent, shutil.copytree(data, tmp_path / "copy")))["classifiers"]["gaussian"]
    for file in list(old_data.glob("test/class[0-3]/*")):
        file.unlink()
    found = results(extend(parent, data, f"trainer.devices={devices}"))["classifiers"]["gaussian"]
    assert (found["accuracy_matrix"], found["confusion_matrix"]) == (
        wanted["accuracy_matrix"],
        wanted["confusion_matrix"],
    )


def test_an_extension_can_be_resumed(run, tmp_path, monkeypatch):
    parent, data = run("method=finetune", probe("Stop")), make_dataset(tmp_path / "new", [20], [2], first=6)
    unbroken = extend(parent, shutil.copytree(data, tmp_path / "copy"), "trust_code=true")
    monkeypatch.setenv("STOP_AT_STEP", "13")
    with pytest.raises(SystemExit, match="143"):
        extend(parent, data, "trust_code=true")
    for main, target in ((predict.main, data), (evaluate.main, data), (export.main, "run.onnx")):
        assert "--unfinished" in refusal(main, ["new_run", str(target)])
    with pytest.raises(cil_lightning.UserError, match="has not finished"):
        cil_lightning.load(shutil.copy("new_run/model.pt", "alone.pt"))
    assert cil_lightning.load("new_run", unfinished=True).class_names == results(parent)["class_names"]
    command("resume=new_run", "trust_code=true")
    assert_same_run(tmp_path / "new_run", unbroken)


def test_refusals(run, tmp_path):
    parent, data = run("method=wa"), make_dataset(tmp_path / "new", [3], [1], first=6)
    assert "method (wa there, fcs here)" in refusal(extend, parent, data, "method=fcs")
    assert "dataset.image_size" in refusal(extend, parent, data, "dataset.image_size=16")
    assert "needs all the old data" in refusal(extend, run("method=joint"), data)
    assert "kept no exemplars" in refusal(extend, run("method=replay", "memory.size=0"), data, "memory.size=100")
    assert "needs the new classes" in refusal(command, f"extend={parent}")
