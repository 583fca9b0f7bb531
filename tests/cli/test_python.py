"""Training and predicting from Python."""

import random
from pathlib import Path

import numpy as np
import pytest
import torch
from hydra import compose, initialize_config_dir
from PIL import Image

import cil_lightning
from cil_lightning import UserError
from tests.support import assert_same_run, picture, results


def test_run_gives_what_the_command_gives_and_leaves_the_caller_as_it_was(run, tmp_path):
    (tmp_path / "theirs.yaml").write_text("own: 1")
    states = torch.get_rng_state(), random.getstate(), Path.cwd()
    with initialize_config_dir(str(tmp_path), version_base="1.3"):
        first, second = (cil_lightning.run(*run.arguments("method=wa")) for _ in range(2))
        assert compose("theirs").own == 1
    assert torch.equal(torch.get_rng_state(), states[0]) and (random.getstate(), Path.cwd()) == states[1:]
    assert first.path != second.path and first.results == results(first)
    assert_same_run(first.path, run("method=wa"))


def test_run_finds_a_users_method(run):
    Path("mine/method").mkdir(parents=True)
    Path("mine/method/own.yaml").write_text("# @package _global_\nmethod: {name: own, plugins: {replay: {}}}")
    assert cil_lightning.run(*run.arguments("method=own"), config_dir="mine").results["method"] == "own"


@pytest.mark.parametrize(
    ("overrides", "words"),
    [(["method=wq"], r"\bwa\b"), (["train.epoch=1"], "train.epochs"), (["-m"], "loop"), ([["seed=1"]], "string")],
)
def test_bad_input_raises(overrides, words):
    with pytest.raises(UserError, match=words):
        cil_lightning.run(*overrides)


def test_arrays_and_tensors_are_predicted_as_their_files_are(run):
    predictor = cil_lightning.run(*run.arguments("method=replay")).predictor
    batch = np.stack([picture(label, 0, size=12) for label in range(3)])
    expected = list(predictor.predict([Image.fromarray(one) for one in batch]))
    tensor = torch.from_numpy(batch).permute(0, 3, 1, 2)
    for given in (
        batch,
        list(batch),
        batch / 255,
        batch.astype(int),
        tensor,
        tensor / 255,
        list(tensor),
        tensor.numpy(),
    ):
        assert list(predictor.predict(given)) == expected
    grey = list(predictor.predict(Image.fromarray(batch[0, :, :, 0])))
    assert list(predictor.predict(batch[0, :, :, 0])) == list(predictor.predict(tensor[0, :1])) == grey
    for bad, words in (
        (tensor / 100 - 1, "without normalisation"),
        (np.zeros(5), "no picture"),
        (batch[:2, :, :, 0], "N×1×H×W"),
        (batch * np.nan, "lie"),
    ):
        with pytest.raises(UserError, match=words):
            list(predictor.predict(bad))
