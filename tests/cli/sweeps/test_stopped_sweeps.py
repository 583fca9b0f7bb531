"""Signals to a sweep."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import pytest
from joblib import Parallel, delayed

from cil_lightning.cli.sweeps.side_by_side import saving_workers
from cil_lightning.engine.interrupts import Interrupted, Interrupts
from tests.processes import finish, start, start_fresh, wait_for
from tests.support import assert_same_run, command, results

pytestmark = pytest.mark.slow

HELD = '''
import os, time
from pathlib import Path
from cil_lightning import Plugin

class Held(Plugin):
    """Stays in a step until the test lets go."""

    def loss(self, step):
        Path(f"held-{os.getpid()}").touch()
        while not Path("go").exists():
            time.sleep(0.01)
        return {}
'''
LOCAL = ("hydra/launcher=local", "hydra.launcher.n_jobs=2")
SEARCH = ("hydra/sweeper=search", "hydra.sweeper.n_trials=3", "train.lr=interval(1e-4,1e-2)", "split.validation=0.3")


def statuses():
    return {file.parent.name: results(file.parent)["status"] for file in Path("sweep").glob("*/results.json")}


def test_joblibs_workers_save_before_they_end_and_start_nothing_new(tmp_path):
    def job(index):
        with Interrupts().listening() as interrupts:
            interrupts.deferring = True
            (tmp_path / f"began{index}").touch()
            if len(list(tmp_path.glob("began*"))) == 2:
                os.kill(os.getppid(), signal.SIGINT)
            while not interrupts.received:
                time.sleep(0.01)
            time.sleep(0.2 * index)  # One is slower to save.
            (tmp_path / f"saved{index}").touch()
            interrupts.stop_deferring()

    with Interrupts().listening(), saving_workers(), pytest.raises(Interrupted, match=str(signal.SIGINT.value)):
        Parallel(2, backend="loky", batch_size=1)(delayed(job)(index) for index in range(6))
    assert sorted(os.listdir(tmp_path)) == ["began0", "began1", "saved0", "saved1"]


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("options", "running", "kill", "number"),
    [
        pytest.param((*LOCAL, "seed=0,1,2"), 2, os.killpg, signal.SIGINT, id="Ctrl-C"),
        pytest.param((*LOCAL, "seed=0,1,2"), 2, os.kill, signal.SIGTERM, id="SIGTERM to the command"),
        pytest.param(LOCAL, 1, os.killpg, signal.SIGINT, id="an idle worker"),
        pytest.param((*LOCAL, *SEARCH, "hydra.sweeper.n_jobs=2"), 2, os.kill, signal.SIGINT, id="a search"),
        pytest.param(("seed=0,1,2",), 1, os.killpg, signal.SIGINT, id="the default launcher"),
    ],
)
def test_every_running_job_saves_and_the_command_goes_on_from_there(run, options, running, kill, number):
    Path("mine").mkdir()
    Path("mine/held.py").write_text(HELD)
    job = ("--config-dir=mine", "method=finetune", "split.max_tasks=1", "+method.plugins.held._target_=held.Held")
    process = (start_fresh if LOCAL[0] in options else start)(
        "cil_lightning", "-m", *run.arguments(*job, *options, "output_dir=sweep")
    )
    try:
        wait_for(lambda: len(list(Path().glob("held-*"))) == running, process)
        for _ in range(2):  # An impatient user
            kill(process.pid, number)
            time.sleep(0.5)
        Path("go").touch()
        assert "Traceback" not in finish(process, 128 + number)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    assert statuses() == dict.fromkeys("01"[:running], "interrupted")
    assert len(list(Path("sweep").glob("*/progress.pt"))) == running
    command("-m", *run.arguments(*job, *(one for one in options if one not in LOCAL), "output_dir=sweep"))
    assert statuses() == dict.fromkeys("0" if options == LOCAL else "012", "finished")
    if "seed=0,1,2" in options:
        assert_same_run(Path("sweep/0"), run(*job))
