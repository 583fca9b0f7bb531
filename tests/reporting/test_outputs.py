"""What an output may replace, that it is whole, and that it is never read as data."""

import os
import shutil
import signal
from pathlib import Path

import pytest

from cil_lightning.common import files
from cil_lightning.common.errors import UserError
from cil_lightning.common.files import atomic_file, write_text
from cil_lightning.common.written import REGISTER
from cil_lightning.data.pictures.files import pictures_to_predict
from cil_lightning.data.readers.discovery import discover, discover_for_scoring
from cil_lightning.reporting.output_file import OutputFile
from cil_lightning.reporting.output_folder import OutputFolder
from tests.support import make_dataset, settings_of


def write(name, text, **options):
    with OutputFile(Path(name), **options).open() as stream:
        stream.write(text.encode())


def test_writers_of_one_file_each_leave_it_whole_and_ours():
    file = OutputFile(Path("out.csv"))
    with file.open() as slow:
        slow.write(b"first half, ")
        slow.flush()
        write("out.csv", "quick")
        assert file.path.read_text() == "quick"
        slow.write(b"second half")
    assert file.path.read_text() == "first half, second half" and file.objection() is None
    assert sorted(os.listdir()) == [REGISTER, "out.csv"]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_killed_writes_do_not_pile_up(monkeypatch):
    def killed(name):
        if not (child := os.fork()):
            try:
                with atomic_file(Path(name)):
                    os.kill(os.getpid(), signal.SIGKILL)
            finally:
                os._exit(1)
        os.waitpid(child, 0)

    for name in ("a", "a", "a", "b"):
        killed(name)
    assert len(list(Path().glob("*.partial"))) == 2
    monkeypatch.setattr(files, "ABANDONED_AFTER_SECONDS", -1)
    write_text(Path("a"), "whole")
    assert os.listdir() == ["a"]


def test_a_private_file_is_private_from_its_first_byte():
    Path("usual").touch()
    with atomic_file(Path("secret"), private=True) as stream:
        assert os.fstat(stream.fileno()).st_mode & 0o777 == 0o600
    write_text(longest := Path("x" * 255), "")
    assert (os.stat("secret").st_mode & 0o777, longest.stat().st_mode) == (0o600, os.stat("usual").st_mode)


@pytest.mark.parametrize("name", ["out.csv", "two  words\n%41", os.fsdecode(b"caf\xe9")])
def test_only_our_own_unedited_file_is_replaced_without_force(name):
    Path(name).write_text("mine")
    with pytest.raises(UserError, match=r"not written by cil_lightning.*--force"):
        write(name, "first")
    write(name, "first", force=True)
    write(name, "second")
    with pytest.raises(UserError, match="edited"), OutputFile(Path(name), has_our_form=lambda _: True).open():
        Path(name).write_text("saved meanwhile")
    assert Path(name).read_text() == "saved meanwhile" and len(os.listdir()) == 2


def test_force_replaces_a_file_in_a_folder_but_no_input_picture():
    folder = make_dataset(Path(), [1], []) / "train/class0"
    before = (folder / "000.png").read_bytes()
    (folder / "notes.txt").write_text("mine")
    out = OutputFolder(folder, True, [Path("train")])
    assert [out.write(name, "new").name for name in ("000.png", "notes.txt")] == ["000-2.png", "notes.txt"]
    assert (folder / "000.png").read_bytes() == before
    with pytest.raises(UserError, match="is a file"):
        OutputFolder(folder / "notes.txt/below")


def test_outputs_in_a_data_folder_change_nothing():
    data = make_dataset(Path("data"), [2, 2], []).absolute() / "train"
    options = settings_of("dataset=custom", "method=finetune", f"dataset.root={data}").dataset
    figure, pictures = (data / "class0/000.png").read_bytes(), sorted(data.rglob("*.png"))
    for place in ("evaluation", "reports/june", "class0", "class1/deep", "."):
        OutputFolder(data / place).write("mistakes.png", figure)
    by_hand = {
        "runs/old": {"config.yaml": b"", "provenance.json": b"", "wandb/media/a.png": figure},
        "starting": {".starting": b""},
        "no_register": {"index.html": b"<title>Class-incremental results</title>", "replaced/accuracy.png": figure},
        "analysis": {"statistics.json": b'{"format_version": 1, "class_names": []}', "polar_1_0.png": figure},
        ".": {"labels.csv": b"path,class,confidence\n" + b"".join(b"%s,x,0.900000\n" % bytes(p) for p in pictures)},
    }
    for place, contents in by_hand.items():
        for name, content in contents.items():
            (data / place / name).parent.mkdir(parents=True, exist_ok=True)
            (data / place / name).write_bytes(content)
    layout = discover(options)
    assert layout.train.listing.classes == ["class0", "class0", "class1", "class1"] and layout.test is None
    assert layout.train.files == discover_for_scoring(options)[0].files == list(pictures_to_predict(data)) == pictures
    assert f"what cil_lightning wrote: {data / 'labels.csv'}" in layout.skipped[-1]
    # The user's own table and picture count, beside outputs too.
    shutil.copy(pictures[0], data / "evaluation/mine.png")
    assert data / "evaluation/mine.png" in pictures_to_predict(data)
    (data / "evaluation/mine.png").unlink()
    (data / "labels.csv").write_text("path,class\n" + "".join(f"{file},x\n" for file in pictures))
    assert discover(options).train.listing.classes == ["x"] * 4
