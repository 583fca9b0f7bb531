import errno
import os
import random
import shlex
import shutil
import signal
import time

import pytest
import torch

from cil_lightning.store.run_folder import RunFolder
from tests.processes import finish, start, wait_for
from tests.support import assert_same_run, command, probe, refusal, results
from tests.tiers import thorough

pytestmark = pytest.mark.slow


@pytest.fixture
def interrupted(run, monkeypatch, tmp_path):
    """A run stopped in its second task, on its own copy of the data."""
    run.data = shutil.copytree(run.data, tmp_path / "data")
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setenv("STOP_AT_STEP", "8")
        run("method=wa", probe("Stop"))
    return run.last


def resume(folder, *overrides):
    command(f"resume={folder}", "trust_code=true", *overrides)


@pytest.mark.parametrize(("devices", "method"), [(1, "eeil"), thorough(2, "fcs")])
@pytest.mark.thorough
def test_runs_killed_at_random_moments_end_like_unbroken_ones(run, tmp_path, devices, method):
    options = (
        f"method={method}",
        f"trainer.devices={devices}",
        f"train.epochs={24 // devices}",
        "trainer.log_every_n_steps=1",
    )
    unbroken, folder, chance = run(*options), tmp_path / "a run, killed", random.Random(devices)
    arguments = [*run.arguments(*options), "checkpoint_seconds=0", f"output_dir={folder}"]
    for session, number in enumerate((signal.SIGKILL, signal.SIGINT, signal.SIGTERM)[: 2 * devices - 1]):
        process = start("cil_lightning", *arguments)
        log, lines = folder / f"logs/version_{session}/metrics.csv", chance.randint(10, 22 * (3 - devices))
        wait_for(lambda log=log, lines=lines: log.exists() and log.read_text().count("\n") > lines, process)
        time.sleep(chance.uniform(0, 0.02))
        # Ctrl-C reaches the whole group; the others go to the first process alone.
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        output = finish(process, -number if number == signal.SIGKILL else 128 + number)
        arguments = [f"resume={folder}"]
        if number != signal.SIGKILL:
            assert results(folder)["status"] == "interrupted" and "Traceback" not in output
            assert shlex.split(output.partition("To go on: python -m cil_lightning")[2]) == arguments
    command(*arguments)
    assert_same_run(folder, unbroken)
    assert sorted(file.name for file in folder.glob("*.p*t*")) == ["first_task.pt", "learning.pt", "model.pt"]


def test_a_run_and_its_data_may_both_move(run, interrupted, tmp_path):
    unbroken = run("method=wa", probe("Stop"))
    moved, data = interrupted.rename(tmp_path / "déplacé (1)"), run.data.rename(tmp_path / "elsewhere")
    resume(moved, f"dataset.root={data}", "method=wa", "train.epochs=2")
    assert_same_run(moved, unbroken)


def test_changed_settings_or_data_are_refused_by_name(run, interrupted):
    assert "train.epochs (2 there, 3 here)" in refusal(resume, interrupted, "train.epochs=3")
    assert "method (wa there, bic here)" in refusal(resume, interrupted, "method=bic")
    (run.data / "train/class5/000.png").unlink()
    assert "has changed" in refusal(resume, interrupted)
    assert results(interrupted)["status"] == "interrupted"


def test_two_processes_cannot_write_one_folder(interrupted):
    with RunFolder(interrupted).locked():
        assert "Another process" in refusal(resume, interrupted)


def test_a_full_disk_leaves_the_last_checkpoint(run, interrupted, monkeypatch):
    save, before = torch.save, (interrupted / "progress.pt").read_bytes()

    class Full:
        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

        def flush(self):
            pass

    with monkeypatch.context() as patch:
        patch.setattr(torch, "save", lambda content, _: save(content, Full()))
        assert "No space left" in refusal(resume, interrupted)
    assert (interrupted / "progress.pt").read_bytes() == before and results(interrupted)["status"] == "failed"
    resume(interrupted)
    assert_same_run(interrupted, run("method=wa", probe("Stop")))


def test_a_requeued_slurm_job_goes_on_by_itself(run, monkeypatch, tmp_path):
    arguments = run.arguments("method=wa", probe("Stop"))
    monkeypatch.setenv("SLURM_JOB_ID", "41")
    monkeypatch.setenv("STOP_AT_STEP", "8")
    with pytest.raises(SystemExit):
        command(*arguments)
    monkeypatch.setenv("SLURM_RESTART_COUNT", "1")
    command(*arguments)
    assert [results(file.parent)["status"] for file in tmp_path.rglob("results.json")] == ["finished"]


def test_a_stored_run_executes_nothing_unasked(interrupted, tmp_path):
    assert "tests.probes.Stop" in refusal(command, f"resume={interrupted}")

    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "executed"),)

    torch.save({"format_version": 1, "learner": Payload()}, interrupted / "model.pt")
    assert "more than tensors" in refusal(resume, interrupted)
    assert not (tmp_path / "executed").exists()


@pytest.mark.parametrize("name", ["model.pt", "progress.pt", "config.yaml", "results.json", "provenance.json"])
def test_damaged_and_newer_files_get_a_clear_message(interrupted, name):
    file = interrupted / name
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 0xFF
    file.write_bytes(content)
    assert f"{name} is damaged" in refusal(resume, interrupted)
    torch.save({"format_version": 9}, file) if name.endswith(".pt") else file.write_text('{"format_version": 9}')
    assert "newer format version 9" in refusal(resume, interrupted)
