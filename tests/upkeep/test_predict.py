import csv
import itertools
import json
import os
import re
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnxruntime
import pytest
import torch
import yaml
from PIL import Image

import cil_lightning
from cil_lightning.cli.commands import export, predict
from cil_lightning.data.pictures.bit_depth import GreyScale
from cil_lightning.data.pictures.decoding import Decoder
from tests.support import ROOT, picture, refusal
from tests.tiers import first_in_ci

pytestmark = pytest.mark.slow


def test_the_command_writes_text_safe_csv_and_names_unreadable_files(run, tmp_path):
    run.data = shutil.copytree(run.data, tmp_path / "data")
    for split in ("train", "test"):
        (run.data / split / "class0").rename(run.data / split / '=1+1, "é"')
    folder = run("method=fcs_gaussian", "train.epochs=0")
    shutil.rmtree(run.data)
    (tmp_path / "inbox/deep").mkdir(parents=True)
    Image.fromarray(picture(0, 5)).resize((16, 16), Image.Resampling.NEAREST).save("inbox/deep/a.TIF")
    Image.fromarray(picture(3, 5)).save("b.png")
    (tmp_path / "inbox/broken.jpg").write_text("no")
    assert "broken.jpg" in refusal(predict.main, [str(folder), "inbox", "b.png", "--csv", "out.csv"])
    rows = list(csv.reader((tmp_path / "out.csv").open(encoding="utf-8")))
    assert [row[:2] for row in rows] == [["path", "class"], ["inbox/deep/a.TIF", '\'=1+1, "é"'], ["b.png", "class3"]]
    assert all(1 / 6 < float(row[2]) <= 1 for row in rows[1:])


def test_prediction_streams(run):
    endless = itertools.repeat(Image.fromarray(picture(2, 9)))
    predictions = cil_lightning.load(run("method=fcs_gaussian", "train.epochs=0")).predict(endless)
    assert next(predictions).label == "class2"


@pytest.mark.parametrize(
    "overrides",
    first_in_ci(
        2,
        [
            ["method=post_scaling", "dataset.crop_fraction=0.8"],
            ["method=il2m"],
            ["method=der", "train.lr=0.01"],
            ["method=icarl"],
            ["method=fecam"],
            ["method=fcs_gaussian", "dataset.fixed_size=true", "dataset.usual_size=8", "dataset.image_size=12"],
        ],
    ),
)
def test_onnx_agrees_with_the_run_at_any_batch_size(run, overrides):
    folder = run(*overrides)
    export.main([str(folder), "model.onnx"])
    session, predictor = onnxruntime.InferenceSession("model.onnx"), cil_lightning.load(folder)
    metadata = session.get_modelmeta().custom_metadata_map
    assert json.loads(metadata["class_names"]) == [f"class{label}" for label in range(6)]
    for count in (1, 7):
        images = np.stack([picture(index, 0, predictor.image_size) for index in range(count)]).transpose(0, 3, 1, 2)
        images = np.ascontiguousarray(images / 255, np.float32)
        np.testing.assert_allclose(session.run(None, {"images": images})[0], predictor(torch.tensor(images)), atol=1e-3)


def test_the_csv_takes_no_place_of_the_users_and_with_force_none_of_an_input_or_a_run(run, tmp_path):
    folder, inbox = run("method=fcs_gaussian", "train.epochs=0"), shutil.copytree(run.data / "test", tmp_path / "inbox")
    shutil.copy(inbox / "class0/000.png", "scan")
    (tmp_path / "link.csv").symlink_to(folder / "model.pt")
    of_runs = (folder / "results.json", shutil.copytree(folder, tmp_path / "other") / "model.pt")

    def refused(target, *more):
        before = (tmp_path / target).read_bytes()
        message = refusal(predict.main, ["no_run", "inbox", "scan", "--csv", str(target), *more])
        assert (tmp_path / target).read_bytes() == before
        return message

    for target in ("inbox/class0/000.png", "scan", "link.csv", *of_runs):
        assert "even --force" in refused(target, "--force")
    released = "path,class,confidence\nscan,class1,0.500000\n"
    for name, text in {"labels.csv": released, "mine.csv": "path,class\n", "old.csv": released}.items():
        Path(name).write_text(text)
    assert "not written by" in refused("labels.csv") and "not written by" in refused("mine.csv")
    for more in (["mine.csv", "--force"], ["mine.csv"], ["old.csv"]):
        predict.main([str(folder), "scan", "--csv", *more])
    assert Path("old.csv").read_text() == Path("mine.csv").read_text() != Path("old.csv.bak").read_text() == released
    Path("old.csv").write_text(released)
    assert "edited" in refused("old.csv")


def test_every_file_is_predicted_or_counted_as_skipped(run, capsys):
    folder, names = run("method=fcs_gaussian", "train.epochs=0"), ["a", "b.jpg_large", "c.txt", "d\r=1+1.png"]
    Path("inbox").mkdir()
    for name, form in zip(names, ("PNG", "JPEG", "WEBP", "PNG"), strict=True):
        Image.fromarray(picture(0, 0)).save(f"inbox/{name}", form)
    Path("inbox/notes").write_text("BMW parts")
    shutil.copy("inbox/a", "inbox/.hidden.png")
    os.mkfifo("inbox/pipe")
    predict.main([str(folder), "inbox", "--csv", "inbox/out.csv"])
    with open("inbox/out.csv", newline="") as stream:
        assert [row["path"] for row in csv.DictReader(stream)] == [f"inbox/{name}" for name in names]
    assert "Skipped 3 in inbox" in capsys.readouterr().err
    skipped = []
    assert [one.path.name for one in cil_lightning.load(folder).predict("inbox", skipped=skipped)] == names
    assert [path.name for path in skipped] == [".hidden.png", "notes", "out.csv", "pipe"]


@pytest.mark.parametrize(("resize", "greys"), [("crop", "full"), ("stretch", "[100,4000]")])
def test_the_manuals_onnx_example_gives_what_predict_gives(run, tmp_path, resize, greys):
    folder = run("method=simplecil", "train.epochs=0", f"dataset.resize={resize}", f"dataset.grey_range={greys}")
    export.main([str(folder), "photos.onnx"])
    Path("inbox").mkdir()
    for turn in range(1, 9):
        (exif := Image.Exif())[0x0112] = turn
        Image.fromarray(picture(turn, 0, 60)[:35]).save(f"inbox/{turn}.jpg", exif=exif)
    oblong = Image.fromarray(picture(1, 0, 30)[:, :13])
    oblong.convert("CMYK").save("inbox/print.jpg")
    oblong.quantize(4).save("inbox/palette.png", transparency=1)
    Image.fromarray(np.dstack([oblong, picture(2, 0, 30)[:, :13, 0]])).save("inbox/clear.png")
    Image.fromarray(np.asarray(oblong, "u2")[..., 0] * 25).save("inbox/deep.png")
    Image.fromarray(np.asarray(oblong, "f4")[..., 0] / 301).save("inbox/float.tif")
    program = re.search(r"```python\n(import json.*?)```", (ROOT / "docs/serving.md").read_text("utf-8"), re.DOTALL)
    exec(program[1], example := {})
    given, session = [], example["session"]
    example["session"] = SimpleNamespace(run=lambda names, inputs: given.append(inputs) or session.run(names, inputs))
    for path, label, confidence in cil_lightning.load(folder).predict("inbox"):
        assert example["classify"](path) == (label, pytest.approx(confidence, abs=1e-4))
        wanted = Decoder(8, resize, GreyScale(yaml.safe_load(greys)), jpeg_draft=True).decode(path)
        np.testing.assert_array_equal((given[-1]["images"][0].transpose(1, 2, 0) * 255).round(), wanted)
    described, content = json.loads(example["metadata"]["run"]), Path("photos.onnx").read_bytes()
    assert (len(given), described["method"], described["tasks"]) == (13, "simplecil", 3)
    assert not [path for path in (tmp_path.parent, ROOT, sys.prefix) if os.fsencode(path) in content]
    # With no run there, the refusal shows how far the command came.
    shutil.copy("photos.onnx", "no_checksum.onnx")
    for name in ("photos.onnx", "mine.onnx"):
        Path(name).write_text("mine")
        assert "--force" in refusal(export.main, ["no_run", name])
    assert "no_run" in refusal(export.main, ["no_run", "no_checksum.onnx"])
    assert "no_run" in refusal(export.main, ["no_run", "mine.onnx", "--force"])


def test_a_prediction_that_fails_part_way_leaves_the_earlier_csv(run, monkeypatch):
    folder = run("method=fcs_gaussian", "train.epochs=0")
    arguments = [str(folder), str(run.data / "test"), "--csv", str(folder / "out.csv")]
    predict.main(arguments)
    before, rows = (folder / "out.csv").read_text(), [*"abcdefg"]
    monkeypatch.setattr(predict, "csv_line", lambda _: rows.pop())
    with pytest.raises(IndexError):
        predict.main(arguments)
    assert (folder / "out.csv").read_text() == before and before.count("\n") == 13


@pytest.mark.thorough
def test_export_to_a_name_that_is_not_utf_8(run, capsys):
    export.main([str(run("method=finetune", "train.epochs=1")), name := os.fsdecode(b"mod\xe8le.onnx")])
    assert "Wrote mod" in capsys.readouterr().out and os.path.getsize(name) > 10**6
