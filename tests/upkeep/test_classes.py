"""Dropping, renaming and merging."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import cil_lightning
from cil_lightning.classifiers.gaussian import Gaussian
from cil_lightning.cli.commands import classes
from cil_lightning.data.class_map import ClassMap
from cil_lightning.reporting.comparison import compare
from tests.classifiers.clouds import clouds, fitted
from tests.support import command, make_dataset, picture, probe, refusal, results, stored_state, stored_tensors
from tests.tiers import first_in_ci

pytestmark = pytest.mark.slow

PROBES = torch.rand(20, 3, 8, 8, generator=torch.Generator().manual_seed(0))
LEARNS = ("train.optimizer=adam", "train.lr=0.001", "train.epochs=8", "dataset.augment.pad=0", "memory.size=36")


def edit(source, *arguments, out="edited"):
    classes.main([str(source), *arguments, "--out", out])
    return Path(out)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("method", ["frozen", "simplecil"])
def test_on_frozen_features_it_equals_a_run_on_the_relabelled_images(run, method):
    options = [f"method={method}", "backbone=resnet8", *["classifiers.kernel_ridge.per_class=4"] * (method == "frozen")]
    before, data = contents(source := run(*options)), shutil.copytree(run.data, Path("relabelled"))
    edited = edit(source, "--drop", "class1", "--rename", "class4=class0", "--rename", "class5=class6=b")
    for split in data.iterdir():
        shutil.rmtree(split / "class1")
        (split / "class4").rename(split / "class0/more")
        (split / "class5").rename(split / "class6=b")
    ours, theirs = (
        cil_lightning.load(edited),
        cil_lightning.load(run(*options, "dataset.root=relabelled", "split.increment=1")),
    )
    assert ours.class_names == theirs.class_names == ["class0", "class2", "class3", "class6=b"]
    torch.testing.assert_close(ours(PROBES), theirs(PROBES), atol=1e-4, rtol=0)
    assert contents(source) == before and results(edited)["task_sizes"] == [2, 1, 1]
    (scores,), (wanted,) = (results(one)["classifiers"].values() for one in (edited, run.last))
    assert (scores["confusion_matrix"], scores["average_accuracy"]) == (wanted["confusion_matrix"], None)
    assert "editing" in compare([edited]).left_out[0][1]


@pytest.mark.parametrize(
    "method", first_in_ci(4, ["bic", "derpp", "podnet", "foster", "ssil", "il2m", "pass", "efc", "dpcr", "acil"])
)
def test_a_dropped_class_is_gone_the_others_keep_their_scores_and_the_run_goes_on(run, method):
    source = run(f"method={method}", "train.epochs=1", "backbone=resnet8")
    edited = edit(source, "--drop", "class1", "--drop", "class5")
    before, after = (cil_lightning.load(one).scores(PROBES) for one in (source, edited))
    # IL2M rescales only where a new class wins, and there is none left.
    if method != "il2m":
        torch.testing.assert_close(after, before[:, [0, 2, 3, 4]])
    assert not [key for key, one in stored_tensors(edited).items() if 6 in one.shape[:1] and "picks" not in key]
    stored = (edited / "learning.pt").read_bytes()
    assert not any(picture(1, index).tobytes() in stored for index in range(9))
    if results(source)["stored"]["exemplars"]:
        assert any(picture(0, index).tobytes() in stored for index in range(12))
    command(f"extend={edited}", f"dataset.root={make_dataset(Path('new'), [6], [2], first=6)}", "output_dir=later")
    assert (results("later")["task_sizes"], results("later")["test_counts"]) == ([2, 2, 0, 1], [7, 3, 0, 2])
    for scores in results("later")["classifiers"].values():
        assert scores["average_accuracy"] is None and scores["last_accuracy"] is not None


@pytest.mark.parametrize("method", ["replay", "lucir"])
def test_a_head_gives_the_merged_class_for_both_of_its_members(run, method):
    source = run(f"method={method}", *LEARNS, "train.first.lr=null", "split.base=6")
    edited = edit(source, "--rename", "class0=both", "--rename", "class3=both")
    unseen = np.stack([picture(label, index) for label in range(6) for index in range(2000, 2005)])
    before, after = ([one.label for one in cil_lightning.load(folder).predict(unseen)] for folder in (source, edited))
    assert before == [f"class{label}" for label in range(6) for _ in range(5)]
    assert after == ["both" if name in ("class0", "class3") else name for name in before]
    memory = stored_state(edited)["memory"]["_extra_state"]
    assert memory["labels"].bincount().tolist() == [7, 6, 6, 6, 6]


def test_a_merged_gaussian_has_the_moments_of_its_members_images():
    parts, classifier = clouds([400, 300, 500]), Gaussian(rank=5, class_weight=1, prior_images=0, rotations=1)
    fitted(classifier, parts)
    classifier.remap_classes(ClassMap("abc", [3], {"c": "a"}), None)
    points = classifier.embed(torch.tensor(np.concatenate([parts[0][0], parts[2][0]]), dtype=torch.float32))
    points, factor = (points - classifier.centre) @ classifier.whitener, classifier.factors[0, 0]
    torch.testing.assert_close(classifier.means[0, 0], points.mean(0), atol=1e-4, rtol=0)
    torch.testing.assert_close(factor.T @ factor, points.T.cov(), atol=0.01, rtol=0.01)


def test_renaming_needs_no_trust_and_keeps_the_figures_and_old_test_images(run):
    source = run("method=replay", probe("Stop"), "train.epochs=1")
    edited = edit(source, "--rename", "class0=class1", "--rename", "class1=class0")
    assert results(edited)["classifiers"] == results(source)["classifiers"]
    assert cil_lightning.load(edited).class_names[:3] == ["class1", "class0", "class2"]
    assert "--trust-code" in refusal(lambda: edit(source, "--drop", "class0", out="dropped"))
    data = make_dataset(Path("new"), [6], [2], first=6)
    command(
        f"extend={edit(edited, '--rename', 'class2=é', out='twice')}",
        f"dataset.root={data}",
        "output_dir=later",
        "trust_code=true",
    )
    assert results("later")["test_counts"] == [8, 3, 1, 2] and results("later")["class_names"][2] == "é"


def test_a_plugin_of_ones_own_says_which_of_its_state_is_of_a_class(run, scripted):
    def end_task(plugin, task):
        plugin.sizes = [*getattr(plugin, "sizes", []), *task.new_images.labels.unique(return_counts=True)[1].tolist()]

    arguments = ("--drop", "class1", "--trust-code")
    assert "class_tensors" in refusal(edit, run("method=frozen", scripted(end_task=end_task)), *arguments)
    edited = edit(run("method=frozen", scripted(end_task=end_task, class_tensors=("sizes",))), *arguments)
    state = stored_state(edited)["plugins"]["scripted"]
    assert state["attributes"]["values"]["sizes"] == [12, 14, 7, 11, 10]


def test_without_a_change_it_lists_the_classes_and_where_they_came_from(run, capsys):
    edited = edit(run("method=frozen"), "--drop", "class1")
    capsys.readouterr()
    classes.main([str(edited)])
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert {"class0 1 12 3", "class3 2 7 2", "2. Edited: dropped class1."} < set(lines)
    assert str(run.data) in lines[-2] and not any(line.startswith("class1") for line in lines)


def test_refusals_write_nothing(run):
    source = run("method=finetune", "train.epochs=1")
    for arguments, reason in (
        (["--drop", "clas1"], "Did you mean 'class1'"),
        (["--rename", "class1"], "OLD=NEW"),
        (["--rename", "class1="], "--drop"),
        (["--drop", "class1", "--rename", "class1=a"], "named twice"),
        (["--rename", "class1=caf\udce9"], "not UTF-8"),
        (["--rename", "class1=class1"], "Nothing would change"),
        ([f"--drop=class{label}" for label in range(5)], "fewer than two"),
        (["--rename", "class1=class2"], "keeps no exemplars"),
    ):
        assert reason in refusal(edit, source, *arguments)
    assert not Path("edited").exists()
    assert "within the run" in refusal(lambda: edit(source, "--drop", "class1", out=f"{source}/new"))
    edit(source, "--drop", "class1")
    assert "already holds a run" in refusal(edit, source, "--drop", "class2")
