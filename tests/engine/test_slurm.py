"""The variables are those that SLURM 22.05 was seen to set."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
import torch

from cil_lightning.engine.distributed.placement import external_placement
from tests.processes import finish, free_port, start, start_fresh
from tests.support import assert_same_run, command, probe, refusal, results
from tests.tiers import thorough

pytestmark = pytest.mark.slow

JOB = {"JOB_ID": "7", "SUBMIT_DIR": "/", "NTASKS": "2", "PROCID": "0", "LOCALID": "0", "NODELIST": "127.0.0.1"}
STEP = JOB | {"STEP_ID": "0", "STEP_NUM_TASKS": "2"}


def slurm(variables):
    return {f"SLURM_{name}": value for name, value in variables.items()}


@pytest.fixture
def enter(monkeypatch):
    def set_variables(variables, **others):
        for name, value in (slurm(variables) | others).items():
            monkeypatch.setenv(name, value)

    return set_variables


@pytest.mark.parametrize(
    ("variables", "task", "launched"),
    [
        pytest.param(JOB, "shell", False, id="batch script"),
        pytest.param(STEP, "self", True, id="srun"),
        pytest.param(STEP | {"JOB_NAME": "interactive"}, "self", True, id="srun in salloc"),
        pytest.param(STEP | {"PTY_PORT": "1", "STEP_NUM_TASKS": "1"}, "shell", False, id="salloc's own step"),
        pytest.param(STEP | {"PTY_PORT": "1"}, "shell", False, id="srun --pty bash"),
        pytest.param(STEP | {"PTY_PORT": "1"}, "self", True, id="srun --pty python"),
        pytest.param(STEP | {"PTY_PORT": "1"}, "script", True, id="srun script.sh, typed into srun --pty bash"),
        pytest.param(STEP | {"PTY_PORT": "1", "PROCID": "1"}, "shell", True, id="a later task"),
    ],
)
def test_what_counts_as_a_launch(enter, variables, task, launched):
    ends = os.pipe() if task == "script" else os.openpty()[::-1]
    with subprocess.Popen(["sleep", "60"], stdin=ends[0]) as parent:
        enter(variables | {"TASK_PID": str(os.getpid() if task == "self" else parent.pid)})
        placement = external_placement()
        parent.kill()
    for end in ends:
        os.close(end)
    assert (placement and placement.size) == (2 if launched else None)


@pytest.mark.parametrize(("name", "devices"), [("SIGUSR1", 1), thorough("SIGUSR2", 1), thorough("SIGUSR1", 2)])
def test_a_batch_script_without_srun_trains_and_saves_when_warned(run, enter, monkeypatch, name, devices):
    options = ("method=finetune", probe("Stop"), f"trainer.devices={devices}")
    enter(JOB | {"NTASKS": "4"}, STOP_AT_STEP="8", STOP_SIGNAL=name)
    with pytest.raises(SystemExit, match=str(128 + getattr(signal, name))):
        run(*options)
    folder = run.last
    assert (results(folder)["status"], results(folder)["test_counts"]) == ("interrupted", [8])
    assert not list(folder.rglob("*.ckpt"))
    if devices == 1:
        torch.save({}, folder / "hpc_ckpt_1.ckpt")  # as Lightning left it in runs of the first release
        monkeypatch.delenv("STOP_AT_STEP")
        command(f"resume={folder}", "trust_code=true")
        assert_same_run(folder, run(*options))


@pytest.mark.parametrize(("rank", "awaited"), [("0", "for rank 1, 2"), ("2", "could not reach rank 0")])
def test_a_rendezvous_gives_up_and_says_what_it_waited_for(run, enter, rank, awaited):
    port = free_port()
    enter(STEP | {"STEP_NUM_TASKS": "3", "PROCID": rank}, MASTER_PORT=port, CIL_LIGHTNING_RENDEZVOUS_SECONDS="1")
    message = refusal(run, "method=finetune")
    assert awaited in message and f"127.0.0.1:{port}" in message and not run.last.exists()


@pytest.mark.parametrize(
    ("kind", "culprit", "size"),
    [("die", -signal.SIGKILL, 2), thorough("die", -signal.SIGKILL, 3), thorough("raise", 1, 3)],
)
def test_under_srun_all_ranks_end_when_one_does(run, kind, culprit, size):
    """The others are stuck, as they would be in NCCL, and so never touch a connection of gloo's."""
    arguments = run.arguments("method=finetune", probe("Fault", kind=f"{kind}_while_others_hang"), "output_dir=run")
    port, step = free_port(), STEP | {"STEP_NUM_TASKS": str(size)}
    script = "from cil_lightning.cli.train import main\n"
    script += "from cil_lightning.engine.distributed import watchdog\nwatchdog.SECONDS_TO_END = 1\nmain()\n"
    Path("impatient.py").write_text(script)
    tasks = [
        start("impatient", *arguments, MASTER_PORT=port, **slurm(step | {"PROCID": rank})) for rank in "012"[:size]
    ]
    outputs = [finish(task, code) for task, code in zip(tasks, (1, culprit, 1)[:size], strict=True)]
    assert all("Rank 1 ended" in output for output in outputs[::2])
    assert ("planted" in outputs[1]) == (kind == "raise")
    assert (results("run")["status"], results("run")["test_counts"]) == ("failed", [8])
    assert "Rank 1 ended" in results("run")["error"]


def test_a_warned_job_has_saved_when_it_is_requeued_and_then_finds_its_folder(run, enter):
    arguments, seen = run.arguments("method=finetune", probe("Stop"), "split.max_tasks=1"), []

    def statuses():
        return [results(file.parent)["status"] for file in Path("outputs").rglob("results.json")]

    enter({"JOB_ID": "7"}, STOP_AT_STEP="2", STOP_SIGNAL="SIGUSR2")
    usual = signal.signal(signal.SIGUSR2, lambda *_: seen.append(statuses()))  # as submitit's handler, which requeues
    try:
        with pytest.raises(SystemExit, match=str(128 + signal.SIGUSR2)):
            command(*arguments)
    finally:
        signal.signal(signal.SIGUSR2, usual)
    enter({"RESTART_COUNT": "1"}, STOP_AT_STEP="")
    command(*arguments)
    assert seen == [["interrupted"]] and statuses() == ["finished"]


@pytest.mark.thorough
def test_a_submitit_job_out_of_time_is_interrupted_requeued_and_resumed(run, tmp_path):
    Path("local_slurm.py").write_text(
        "import submitit\nfrom cil_lightning.cli.train import main\n"
        "auto = submitit.AutoExecutor\n"
        "submitit.AutoExecutor = lambda cluster, **options: auto(cluster='local', **options)\n"
        "main()\n"
    )
    options = ("method=finetune", probe("Stop"))
    arguments = run.arguments(*options, "output_dir=sweep", "hydra.launcher.gpus_per_node=0")
    finish(
        start_fresh("local_slurm", "-m", "hydra/launcher=slurm", *arguments, STOP_AT_STEP="8", STOP_SIGNAL="SIGUSR2")
    )
    log = "".join(file.read_text() for file in Path("sweep").rglob("*_log.*"))
    assert "Interrupted. To go on" in log
    assert sorted(folder.name for folder in Path("sweep/0/logs").iterdir()) == ["version_0", "version_1"]
    assert_same_run(tmp_path / "sweep/0", run(*options))
