"""Several sweeps in one folder."""

import json
import os
from contextlib import ExitStack
from pathlib import Path

import pytest

from cil_lightning.cli.sweeps import sweep_folder
from tests.processes import finish, start, start_fresh
from tests.support import command, refusal, results

pytestmark = pytest.mark.slow

BRIEF = ("method=finetune", "split.max_tasks=1", "train.epochs=1", "output_dir=sweep")


def seeds():
    found = {file.parent.name: results(file.parent) for file in Path("sweep").rglob("results.json")}
    return {name: one["seed"] for name, one in found.items() if one["status"] == "finished"}


def contents():
    return {file: file.read_bytes() for file in Path("sweep").rglob("*") if file.is_file()}


def test_a_second_sweep_changes_nothing_until_the_first_has_ended(run, monkeypatch):
    first, waits, job = ExitStack(), [], run(*BRIEF[:-1], "seed=1")
    sweep_folder.take_turn(Path("sweep").absolute(), None, first)
    before = contents()

    def the_first_ends(message):
        waits.append(contents() == before)
        job.rename("sweep/0")
        first.close()

    monkeypatch.setattr(sweep_folder, "notice", the_first_ends)
    command("-m", *run.arguments(*BRIEF, "seed=2,1"))
    assert waits == [True] and seeds() == {"0": 1, "0-2": 2}


def test_a_job_that_outlives_its_command_keeps_its_folder(run):
    with sweep_folder.free_folder(Path("sweep").absolute(), Path("sweep/0").absolute()) as held:
        command("-m", *run.arguments(*BRIEF))
    assert held.path.name == "0" and seeds() == {"0-2": 0}


@pytest.mark.parametrize("name", ["multirun.yaml", "optimization_results.yaml"])
def test_neither_a_sweep_nor_its_dry_run_replaces_a_users_file(run, name):
    Path("sweep").mkdir()
    Path("sweep", name).write_text("mine: true\n")
    assert name in refusal(command, "-m", *run.arguments(*BRIEF))
    command("-m", *run.arguments(*BRIEF, "dry_run=true"))
    assert os.listdir("sweep") == [name] and Path("sweep", name).read_text() == "mine: true\n"


@pytest.mark.thorough
def test_two_sweeps_started_together_run_every_job_once(run):
    both = [start("cil_lightning", "-m", *run.arguments(*BRIEF, f"seed={listed}")) for listed in ("0,1,2", "3,2,4")]
    for process in both:
        finish(process)
    assert sorted(seeds().values()) == [0, 1, 2, 3, 4]


@pytest.mark.thorough
def test_all_ranks_wait_their_turn_and_skip_the_same_jobs(run):
    torchrun = ["torch.distributed.run", "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    with ExitStack() as first:
        sweep_folder.take_turn(Path("sweep").absolute(), None, first)
        before, commands = contents(), json.dumps([["-m", *run.arguments(*BRIEF, "seed=2,1,3")]])
        process = start_fresh(*torchrun, "--nproc-per-node=2", "-m", "--", "tests.commands", commands)
        assert any("Waiting for the other sweep" in line for line in process.stdout)
        job = run(*BRIEF[:-1], "seed=1")
        assert contents() == before
        job.rename("sweep/0")
    finish(process)
    assert seeds() == {"0": 1, "0-2": 2, "2": 3}
