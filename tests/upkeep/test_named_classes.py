"""On a model with a text side, `frozen` takes a class by its name, and moves to its images as they come."""

import shutil
from pathlib import Path

import pytest
import torch

import cil_lightning
from benchmarks.text_model import text_model
from cil_lightning.cli.commands import classes
from tests.contract import check_exports
from tests.nets.text_models import TEXTS, knowing_model
from tests.support import command, picture, refusal, results
from tests.upkeep.deliveries import PROBES, deliver, extend

FIRST = {label: range(20) for label in range(3)}


def by_name(*overrides, out="parent"):
    model = ("backbone=hf", f"backbone.name={knowing_model(picture)}", f"text.classes={TEXTS}")
    command("dataset=custom", "dataset.near_copies=false", "split.order=null", *model, *overrides, f"output_dir={out}")
    return Path(out)


@pytest.fixture
def parent():
    return by_name(f"dataset.root={deliver('first', FIRST)}")


def answers(folder, label):
    return {one.label for one in cil_lightning.load(folder).predict([picture(label, 900 + n) for n in range(5)])}


def test_a_named_class_is_predicted_and_says_that_it_is_uncalibrated_until_its_images_come(parent):
    shutil.rmtree("first")
    command(f"extend={parent}", "dataset.named_classes=[class3]", "output_dir=named")
    assert [answers("named", label) for label in range(4)] == [{f"class{label}"} for label in range(4)]
    assert "calibrated without an image of class3" in cil_lightning.load("named").warnings[-1]
    assert results("named")["test_counts"] == [12, 0]
    assert "already has" in refusal(command, "extend=named", "dataset.named_classes=[class3]")
    pictured = extend("named", deliver("later", {3: range(20)}))
    at_once = by_name(f"dataset.root={deliver('all', FIRST | {3: range(20)})}", out="whole")
    torch.testing.assert_close(cil_lightning.load(pictured).scores(PROBES), cil_lightning.load(at_once).scores(PROBES))
    assert sum(results(pictured)["test_counts"]) == 16 and not cil_lightning.load(pictured).warnings


def test_an_empty_folder_is_such_a_class_in_a_first_run_and_in_a_delivery(parent):
    later = extend(parent, deliver("later", {3: ()}))
    at_once = by_name(f"dataset.root={deliver('first', {3: ()})}", out="whole")
    torch.testing.assert_close(cil_lightning.load(later).scores(PROBES), cil_lightning.load(at_once).scores(PROBES))
    assert answers(later, 3) == {"class3"}
    grown = extend(later, deliver("first", {4: range(5)}))  # The folder of class3 is still there, and still empty.
    assert results(grown)["class_names"] == [f"class{label}" for label in range(5)]
    classes.main([str(later), "--drop", "class3", "--out", "dropped"])
    torch.testing.assert_close(cil_lightning.load("dropped")(PROBES), cil_lightning.load(parent)(PROBES))
    assert not cil_lightning.load("dropped").warnings


def test_each_extension_names_the_classes_that_are_still_not_scored(parent, capsys):
    extend(extend(parent, deliver("named", {3: (), 4: ()})), deliver("later", {4: range(20)}))
    lines = [line for line in "".join(capsys.readouterr()).splitlines() if "are not scored" in line]
    assert [line.rpartition(": ")[2] for line in lines] == ["class3, class4.", "class3."]


def test_a_delivery_of_names_alone_says_what_it_skips(parent, capsys):
    (deliver("later", {3: ()}) / "notes.docx").write_text("Pictures follow.")
    extend(parent, "later")
    printed = "".join(capsys.readouterr())
    assert "only the names of classes" in printed and "Skipped other files (1 .docx)" in printed


@pytest.mark.parametrize("later", [{0: range(30, 35), 3: ()}, {0: range(30, 35), 3: range(9), 4: ()}, {3: (), 4: [1]}])
def test_any_mixture_of_names_and_images_in_a_delivery_gives_one_runs_result(later):
    test = {label: [50] for label in range(3)}
    parent = by_name(f"dataset.root={deliver('first', FIRST, test)}")
    extended = cil_lightning.load(extend(parent, deliver("later", later, {0: [51]})))
    at_once = cil_lightning.load(by_name(f"dataset.root={deliver('first', later, test)}", out="whole"))
    torch.testing.assert_close(extended.scores(PROBES), at_once.scores(PROBES), rtol=1e-4, atol=1e-4)


def test_without_any_training_image_it_answers_as_zero_shot_does():
    data = deliver("data", dict.fromkeys(range(3), ()), FIRST)
    frozen, zero_shot = (by_name(f"method={one}", f"dataset.root={data}", out=one) for one in ("frozen", "zero_shot"))
    ours, theirs = (cil_lightning.load(one) for one in (frozen, zero_shot))
    assert torch.equal(ours(PROBES).argmax(1), theirs(PROBES).argmax(1))
    with pytest.raises(cil_lightning.UserError, match="is not calibrated"):
        ours.check_reject(0.1)


def test_scores_mix_those_of_the_images_alone_with_the_names_as_the_manual_says():
    data = deliver("data", {0: range(2), 1: range(6), 2: range(1)}, {label: [50] for label in range(3)})
    mixed = cil_lightning.load(by_name(f"dataset.root={data}"))
    alone = cil_lightning.load(by_name(f"dataset.root={data}", "text.use=false", out="alone")).scores(PROBES)
    logits, share = mixed.network.texts(mixed.network.plain_features(PROBES)), torch.tensor([2 / 3, 6 / 7, 1 / 2])
    expected = share * alone + (1 - share) * 18 * logits.softmax(1) + 0.5 * 20 / 23 * logits
    torch.testing.assert_close(mixed.scores(PROBES), expected)


@pytest.mark.thorough
def test_it_exports():
    check_exports(by_name(f"dataset.root={deliver('data', FIRST | {3: ()})}"))


def test_names_that_are_codes_are_left_unread_unless_a_class_depends_on_one(run, capsys):
    text_model("clip", "model")
    model = ("method=frozen", "backbone=hf", "backbone.name=model")
    folder = run(*model)
    assert "learns from the images alone" in capsys.readouterr().err
    assert not cil_lightning.load(folder).network.texts.classes
    assert "reads no class names" in refusal(command, f"extend={folder}", "dataset.named_classes=[ant]")
    assert "only numbers or codes" in refusal(run, *model, "dataset.named_classes=[class9]")


@pytest.mark.parametrize(
    ("overrides", "inside", "cause"),
    [
        (["method=simplecil"], None, "because of its classifier nearest_mean"),
        (["method=rapf"], None, "method=rapf cannot learn from a name alone"),
        (["text.use=false"], None, "This run reads no class names"),
        (["scenario=task"], None, "These classes have no images"),
        ([], "pictures.zip", "Archives are not read"),
        ([], "notes.pdf", "These classes have no images"),
    ],
)
def test_a_class_without_images_is_refused_where_its_name_cannot_stand_for_them(overrides, inside, cause):
    data = deliver("data", FIRST | {3: ()})
    if inside:
        (data / "class3" / inside).write_bytes(b"unread")
    assert cause in refusal(by_name, f"dataset.root={data}", *overrides) and not Path("parent").exists()
