"""Whichever write fails, repeating the command or resuming gives the unbroken run."""

import errno
import os
from itertools import count
from pathlib import Path
from unittest import mock

import pytest

from cil_lightning.cli.commands import classes
from tests.support import assert_same_run, command, make_dataset, refusal, results
from tests.tiers import thorough

pytestmark = pytest.mark.slow


def failing_at(turn, folder):
    """From that replacement of a file in the folder on, as on a full disk."""
    replace, turns = os.replace, count(1)

    def failing(source, target):
        if Path(target).parent.name == folder and next(turns) >= turn:
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(source, target)

    return mock.patch("os.replace", failing)


@pytest.mark.parametrize("turns", [(4, 9, 10), thorough((1, 2, 3, 5, 6, 7, 8, 11))])
def test_of_an_extension(run, turns):
    parent = run("method=replay", "train.epochs=1", "split.max_tasks=1")
    arguments = (f"extend={parent}", f"dataset.root={make_dataset(Path('new'), [6], [2], first=6)}")
    command(*arguments, "output_dir=unbroken")
    ways = []
    for turn in turns:
        with failing_at(turn, folder := f"run_{turn}"):
            assert "No space" in refusal(command, *arguments, f"output_dir={folder}")
        ways.append(began := (Path(folder) / "results.json").exists())
        if not began:
            assert "Repeat the command" in refusal(command, f"resume={folder}")
        command(*([f"resume={folder}"] if began else [*arguments, f"output_dir={folder}"]))
        assert_same_run(Path(folder), Path("unbroken"))
    assert set(ways) == {False, True}


def test_of_an_edit(run):
    arguments = [str(run("method=frozen")), "--drop", "class1", "--out", "edited"]
    with failing_at(4, "edited"):
        assert "No space" in refusal(classes.main, arguments)
    classes.main(arguments)
    assert len(results("edited")["class_names"]) == 5


@pytest.mark.parametrize("name", ["provenance.json", "images.npz", "config.yaml"])
def test_a_file_of_the_users_stays(run, name):
    Path("mine").mkdir()
    Path("mine", name).write_text("Mine")
    assert f"holds {name}" in refusal(command, *run.arguments(), "output_dir=mine")
    assert [file.read_text() for file in Path("mine").iterdir()] == ["Mine"]


def test_a_run_cannot_hide_a_class_by_lying_in_its_folder(run):
    assert "never read as data" in refusal(command, *run.arguments(), f"output_dir={run.data}/train/class0")
