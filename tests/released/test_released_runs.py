"""Run folders that b3fd046 wrote, and the plugin of its manual. The archive comes from write_runs.py."""

import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from PIL import Image

import cil_lightning
from cil_lightning.cli.commands import export, report
from cil_lightning.reporting.comparison import compare
from tests.support import CLOSE, command, results, stored_state, stored_tensors
from tests.tiers import first_in_ci

pytestmark = pytest.mark.slow

METHODS = ("fcs", "der", "bic", "il2m", "fecam", "anchor")
CODE = ("--config-dir", "mine")
# What CHANGELOG.md says gives their results.
AS_RELEASED = {
    "der": ["method.plugins.weight_aligning.in_place=false"],
    "fecam": ["head.kind=linear", "~head.scale"],
    "bic": [
        *("train.optimizer=adam", "train.lr=0.001", "train.weight_decay=2e-4", "train.decay_biases=false"),
        *("train.paper_epochs=70", "train.drops=[49,63]", "memory.selection=random"),
        *("method.plugins.distillation.adaptive=false", "method.plugins.bias_correction.choice=first"),
    ],
}


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).with_name("b3fd046.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture
def released(unpacked):
    for name in ("data", "more", "mine"):
        shutil.copytree(unpacked / name, name)
    return unpacked


def expected(released, key):
    return json.loads((released / "expected.json").read_text())[key]


def scored_images():
    pixels = np.stack([Image.open(file) for file in sorted(Path("data/test").glob("*/*.png"))])
    return torch.from_numpy(pixels).permute(0, 3, 1, 2) / 255


def assert_as_released(ours, theirs):
    for key in ("status", "parameters", "test_counts"):
        assert results(ours)[key] == results(theirs)[key], key
    assert results(ours)["classifiers"].keys() == results(theirs)["classifiers"].keys()
    for name, scores in results(ours)["classifiers"].items():
        assert results(theirs)["classifiers"][name].items() <= scores.items()
        # Figures that the release lacked have a place for each task, and are known for the last.
        for key in ("backward_transfer", "task_aware_accuracy", "calibration_error"):
            assert len(scores[key]) == len(scores["accuracy"]) and scores[key][-1] is not None
    found, wanted = stored_tensors(Path(ours)), stored_tensors(theirs)
    del wanted["/memory/_extra_state/ids"]  # The release gave its exemplars none.
    torch.testing.assert_close({key: found[key] for key in wanted}, wanted, **CLOSE)


@pytest.mark.parametrize("method", METHODS)
def test_an_interrupted_one_ends_as_the_release_ended_it(released, method):
    shutil.copytree(released / "interrupted" / method, "run")
    assert results("run")["status"] == "interrupted"
    command(*CODE, "resume=run", "dataset.root=data", "trust_code=true")
    assert_as_released("run", released / "finished" / method)


@pytest.mark.parametrize("kind", ["finished", "extended"])
@pytest.mark.parametrize("method", METHODS)
def test_one_predicts_from_its_configuration_and_model_alone(released, method, kind, capsys):
    shutil.copytree(released / kind / method, "run", ignore=shutil.ignore_patterns("*.json", "first_task.pt"))
    wanted = torch.tensor(expected(released, "probabilities")[f"{kind}/{method}"])
    torch.testing.assert_close(cil_lightning.load("run")(scored_images()), wanted, **CLOSE)
    assert not capsys.readouterr().err


@pytest.mark.parametrize("method", first_in_ci(1, METHODS))
def test_one_exports(released, method):
    export.main([str(released / "finished" / method), "run.onnx"])
    (found,) = onnxruntime.InferenceSession("run.onnx").run(None, {"images": scored_images().contiguous().numpy()})
    np.testing.assert_allclose(found, expected(released, "probabilities")[f"finished/{method}"], **CLOSE)


@pytest.mark.parametrize("method", METHODS)
def test_one_extends_as_the_release_extended_it_and_that_extends_again(released, method):
    shutil.copytree("data/test", "more/test", dirs_exist_ok=True)  # The old classes are scored from here.
    command(*CODE, f"extend={released}/finished/{method}", "dataset.root=more", "trust_code=true", "output_dir=run")
    assert_as_released("run", released / "extended" / method)
    assert [count is None for count in results("run")["trainable_parameters"]] == [
        task < len(results(released / "finished" / method)["task_sizes"])
        for task in range(len(results("run")["task_sizes"]))
    ]
    for split in ("train", "test"):
        shutil.copytree(f"data/{split}/class0", f"again/{split}/class7")
    command(*CODE, f"extend={released}/extended/{method}", "dataset.root=again", "trust_code=true", "output_dir=third")
    assert results("third")["task_sizes"] == [3, 2, 1, 1, 1]


@pytest.mark.parametrize("method", METHODS)
def test_one_lends_its_first_task_and_shares_a_row_with_a_new_run(released, method):
    old, arguments = released / "finished" / method, [*CODE, *expected(released, "settings"), "dataset.root=data"]
    arguments += [
        "adapt=false",
        *(one for one in AS_RELEASED.get(method, ()) if one.split("=")[0] + "=" not in " ".join(arguments)),
    ]
    command(*arguments, f"method={method}", f"first_task={old}", "output_dir=run")
    assert results("run")["train_seconds"][0] == results(old)["train_seconds"][0]
    assert_as_released("run", old)
    command(*arguments, f"method={method}", "seed=1", "output_dir=other")
    # The release did not record which code a user's plugin had.
    rows = [1, 1] if method == "anchor" else [2]
    assert [len(row.runs) for row in compare([old, Path("other")]).tables[0].rows] == rows


def test_their_report_has_the_figures_that_the_release_gave(released):
    def figures(folder):
        rows = [line.split("|")[1:6] for line in (folder / "table.md").read_text().splitlines() if line[:1] == "|"]
        return [[cell.strip() for cell in row] for row in rows[2:]]

    report.main([str(released / "finished"), "--figures=0"])
    # FeCAM now has another head, so a run with the earlier one says which it had.
    renamed = [
        [cell.replace("fecam", "fecam head.kind=linear") for cell in row] for row in figures(released / "report")
    ]
    assert figures(Path("report")) == renamed and len(renamed) == len(METHODS)


def test_a_model_from_another_run_is_refused_though_it_has_no_id(released):
    shutil.copytree(released / "finished/der", "run")
    shutil.copy(released / "interrupted/der/model.pt", "run")
    with pytest.raises(cil_lightning.UserError, match="belongs to another run"):
        cil_lightning.load("run")


def test_ones_own_plugin_with_weights_is_not_left_out_on_a_guess(released):
    shutil.copytree(released / "finished/anchor", "run")
    stored = torch.load("run/model.pt")
    stored["learner"]["plugins"]["anchor"]["tensors"] = {"weight": torch.ones(2)}
    torch.save(stored, "run/model.pt")
    with pytest.raises(cil_lightning.UserError, match=r"too old to show.*--trust-code"):
        cil_lightning.load("run")


def test_on_a_gpu_the_state_of_a_built_in_part_moves_there_and_ones_own_stays_where_it_was_saved(released):
    def from_cpu(method, plugin):
        return stored_state(released / "finished" / method)["plugins"][plugin]["attributes"]["from_cpu"]

    assert from_cpu("il2m", "il2m") and not from_cpu("anchor", "anchor")
