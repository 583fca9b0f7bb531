"""A kept classifier's folders, as 0dda5e5 wrote them. The archive comes from write_deliveries.py."""

import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch

import cil_lightning
from cil_lightning import UserError
from cil_lightning.cli.commands import classes, export
from cil_lightning.reporting.comparison import compare
from tests.support import CLOSE, SMALL, command, picture, results, stored_state, stored_tensors
from tests.tiers import first_in_ci
from tests.upkeep.deliveries import evaluated

pytestmark = pytest.mark.slow

METHODS = ("frozen", "replay", "derpp")
# What CHANGELOG.md says gives their results, and what write_deliveries.py set.
AS_RELEASED = ("adapt=false", "dataset.jpeg_draft=false")
OWN_SETTINGS = {
    "frozen": ["confidence.kept_features=25000"],
    "derpp": [],
    "replay": [
        *("train.optimizer=adam", "train.weight_decay=2e-4", "train.decay_biases=false", "train.paper_epochs=70"),
        *("train.drops=[49,63]", "train.first={weight_decay:null,paper_epochs:null,drops:null}"),
        *("memory.selection=random", "confidence.calibration=held_out", "confidence.held_out=0.2"),
    ],
}


@pytest.fixture(autouse=True)
def _unpacked(_private_working_folder):
    with tarfile.open(Path(__file__).with_name("0dda5e5.tar.xz")) as archive:
        archive.extractall(filter="data")
    for file in Path().glob("*/*/config.yaml"):  # The data lay there when they were written.
        file.write_text(file.read_text().replace("/tmp/released", str(Path.cwd())))


def assert_predicts_as(run, released):
    expected = json.loads(Path("expected.json").read_text())
    found = cil_lightning.load(run)(torch.tensor(expected["images"]))
    torch.testing.assert_close(found, torch.tensor(expected["probabilities"][released]), **CLOSE)


@pytest.mark.parametrize("method", METHODS)
def test_one_predicts_and_is_written_anew_with_a_model_that_holds_no_picture(method):
    for name in ("january", "february", "edited"):
        assert_predicts_as(f"{method}/{name}/model.pt", f"{method}/{name}")
    classes.main([f"{method}/edited", "--out", "anew"])
    assert_predicts_as(model := shutil.copy("anew/model.pt", "alone.pt"), f"{method}/edited")
    assert not any(picture(0, number).tobytes() in Path(model).read_bytes() for number in range(25))
    before, after = (stored_tensors(Path(one)) for one in (f"{method}/edited", "anew"))
    torch.testing.assert_close(after, before, rtol=0, atol=0)


@pytest.mark.parametrize("method", METHODS)
def test_one_extends_as_the_release_extended_it(method):
    command(f"extend={method}/january", "dataset.root=february", "output_dir=run")
    assert results("run")["test_counts"] == results(f"{method}/february")["test_counts"] == [9, 6, 3]
    assert_predicts_as("run", f"{method}/february")


@pytest.mark.parametrize("method", METHODS[1:])
def test_a_stopped_extension_is_not_served_and_ends_as_the_release_ended_it(method):
    Path(method, "stopped/results.json").rename("results.json")
    with pytest.raises(UserError, match="has not finished"):
        cil_lightning.load(f"{method}/stopped")
    Path("results.json").rename(f"{method}/stopped/results.json")
    command(f"resume={method}/stopped")
    assert_predicts_as(f"{method}/stopped", f"{method}/february")


def test_an_edited_one_knows_its_images_and_goes_on(undrawn):
    shutil.copytree("february", "january", dirs_exist_ok=True)
    found = evaluated("frozen/edited", "january")
    assert (found["images"], found["trained_on"]) == (15, 4 * 12 + 10 + 12)
    Path("january/class0/0.png").rename("january/class3/mended.png")
    command("extend=frozen/edited", "dataset.root=january", "output_dir=run")
    assert results("run")["class_names"] == ["class0", "two", "class3", "class4", "class5"]
    assert sum(results("run")["test_counts"]) == 15 and len(stored_state("run")["records"]["kept"]["labels"]) == 70
    classes.main(["run", "--forget", "february", "--out", "forgot"])
    assert len(stored_state("forgot")["records"]["kept"]["labels"]) == 48


def test_its_extension_decodes_jpegs_whole_as_it_did():
    command("extend=frozen/january", "dataset=custom", "dataset.root=february", "output_dir=run")
    assert not any(cil_lightning.load(run).decoder.jpeg_draft for run in ("frozen/january", "run"))


@pytest.mark.parametrize("method", first_in_ci(1, METHODS))
def test_one_exports(method):
    export.main([f"{method}/edited", "run.onnx"])
    expected = json.loads(Path("expected.json").read_text())
    images = np.array(expected["images"], np.float32)
    (found,) = onnxruntime.InferenceSession("run.onnx").run(["probabilities"], {"images": images})
    np.testing.assert_allclose(found, expected["probabilities"][f"{method}/edited"], **CLOSE)


@pytest.mark.parametrize("method", METHODS)
def test_its_command_gives_its_result_and_another_seed_shares_its_row(method):
    old = Path(method, "january")
    arguments = [
        *(f"{key}={value}" for key, value in SMALL.items() if key != "dataset.near_copies"),
        f"method={method}",
    ]
    arguments += ["train.eps=1e-3", "train.lr=0.01", "dataset.root=january", *AS_RELEASED, *OWN_SETTINGS[method]]
    command(*arguments, f"first_task={old}", "output_dir=same")
    assert_predicts_as("same", f"{method}/january")
    command(*arguments, "seed=1", "output_dir=other")
    (table,) = compare([old, Path("other")]).tables
    assert [len(row.runs) for row in table.rows] == [2]
