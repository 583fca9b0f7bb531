"""Every file in conf/method trains, resumes exactly, predicts what it scored, and runs on a GPU and two ranks."""

import signal

import pytest

import cil_lightning
from cil_lightning.engine.scoring.accuracy import AccuracyMatrix
from tests.pretend_gpu import pretend_gpu
from tests.support import METHODS, TORCHRUN, assert_same_run, command, finish, probe, results, start

FIRST_TASK_STEPS = 6


def stop_before_scoring_task_two(callback, trainer, module, score=AccuracyMatrix.on_fit_end):
    if module.learner.task.index:
        signal.raise_signal(signal.SIGTERM)
    score(callback, trainer, module)


@pytest.mark.parametrize("method", METHODS)
def test_trains_resumes_and_predicts(run, method, monkeypatch):
    unbroken = run(f"method={method}", probe("Stop"))
    scored = results(unbroken)
    assert (scored["task_sizes"], scored["test_counts"]) == ([3, 2, 1], [8, 3, 1])
    predictions = list(cil_lightning.load(unbroken).predict(run.data / "test"))
    accuracy = 100 * sum(label == path.parent.name for path, label, _ in predictions) / 12
    assert accuracy == pytest.approx(scored["classifiers"][scored["headline"]]["last_accuracy"])

    # Stop in the middle of an epoch of the first task, and again in each later stage that has steps.
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="143"):
        patch.setenv("STOP_AT_STEP", "2")
        run(f"method={method}", probe("Stop"))
    assert results(run.last)["status"] == "interrupted"
    for step in (FIRST_TASK_STEPS + 1, 2 * FIRST_TASK_STEPS + 1, 0):
        monkeypatch.setenv("STOP_AT_STEP", str(step))
        try:
            command(f"resume={run.last}", "trust_code=true")
        except SystemExit as stop:
            assert stop.code == 143
    assert_same_run(run.last, unbroken)


@pytest.mark.parametrize("method", METHODS)
def test_keeps_to_cudas_rules(run, method, monkeypatch, capsys):
    """Through training, a resume and prediction it mixes no devices, and no step of it waits for the card."""
    with pretend_gpu() as gpu:
        with monkeypatch.context() as patch, pytest.raises(SystemExit, match="143"):
            patch.setattr("cil_lightning.engine.saving.checkpoints.SECONDS_WORTH_SAVING", 0)
            patch.setattr(AccuracyMatrix, "on_fit_end", stop_before_scoring_task_two)
            run(f"method={method}", "train.epochs=1", "dataset.augment.auto_augment=true")
        command(f"resume={run.last}")
        predictions = list(cil_lightning.load(run.last).to("cuda").predict(run.data / "test"))
    assert gpu.captures and "eagerly" not in capsys.readouterr().err
    assert (results(run.last)["status"], len(predictions)) == ("finished", 12)


def test_every_method_on_two_ranks_that_agree(run, tmp_path):
    witness = probe("Witness", folder=tmp_path / "seen/${hydra:job.num}")
    arguments = run.arguments(f"method={','.join(METHODS)}", witness, f"output_dir={tmp_path / 'sweep'}")
    finish(start(*TORCHRUN, "--nproc-per-node=2", "-m", "--", "cil_lightning", "-m", *arguments))
    for job, method in enumerate(METHODS):
        scored = results(tmp_path / "sweep" / str(job))
        assert (scored["status"], scored["test_counts"]) == ("finished", [8, 3, 1]), method
        first, second = ((tmp_path / "seen" / str(job) / f"{rank}.txt").read_text().split() for rank in (0, 1))
        # Two digests a task. Where a later task trains nothing, its two are the same.
        assert first == second and len(first) == 6 and len(set(first)) >= 4, method
