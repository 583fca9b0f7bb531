"""What every method must do. test_contract.py holds each to it, and shows each check failing on a planted fault."""

import csv
import hashlib
import json
import signal
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest import mock

import numpy as np
import onnxruntime
import pytest
import torch
from lightning.pytorch import Callback

import cil_lightning
from benchmarks.recorded_graphs import RecordedGraphs
from cil_lightning.cli.commands import export
from cil_lightning.engine import loop
from cil_lightning.engine.scoring.accuracy import AccuracyMatrix
from cil_lightning.engine.tracking.monitor import Monitor
from cil_lightning.learner.snapshots import finished_state
from tests.pretend_gpu import pretend_gpu
from tests.processes import on_two_ranks
from tests.support import assert_same_run, command, results, stopping_at, tensors_in

# Within an epoch of the first task, and then in every later stage.
STOPS = (2, 7, 10, 13, 16, 19)
WITH_LATER_STAGES = ("eeil", "foster", "podnet")
EASY = ("split.base=2", "split.increment=2", "dataset.augment.pad=0", "dataset.augment.flip=false", "memory.size=24")
# Of the two new classes and the two old ones, in percent. Guessing gives 25, and learning one class of two 50.
FLOOR = 70
# Nothing sets their old classes against the new: A-GEM only keeps one step from raising the old ones' loss.
FORGETFUL = ("finetune", "agem")
STEPLESS = ("frozen", "simplecil", "zero_shot")
# Their only loss is masked to the task's classes, so the last task's second step repeats the weights of its first.
IDLE_ON_ONE_CLASS = ("coda_prompt", "inflora", "mg_clip", "online_ewc", "xdg")


def trains(folder):
    return results(folder)["method"] not in STEPLESS


def captured(run, *overrides):
    """A run whose steps are replayed, and their number. A stand-in for CUDA graphs runs no Python of the step."""
    graphs, build = RecordedGraphs(), loop.IncrementalModule
    with mock.patch.object(loop, "IncrementalModule", lambda learner, _, compiled: build(learner, graphs, compiled)):
        return run(*overrides), graphs.replays


def check_learns(run, *overrides, remembers=True):
    scored = results(run(*EASY, *overrides))
    (first,), (old, new) = scored["classifiers"][scored["headline"]]["accuracy_matrix"]
    assert min(first, new) >= FLOOR, f"It does not learn: {first}, {new}"
    assert (old >= FLOOR) == remembers, f"It remembers {old}"


def check_predicts_what_it_scored(run, folder):
    scored = results(folder)
    assert (scored["task_sizes"], scored["test_counts"]) == ([3, 2, 1], [8, 3, 1])
    predictor, confusion = cil_lightning.load(folder, trust_code=True), np.zeros((6, 6), int)
    for task, digits in enumerate(("012", "34", "5"), 1) if predictor.takes_task else [(None, "012345")]:
        for path, label, confidence in predictor.predict(run.data / "test", task=task):
            if path.parent.name[-1] in digits:
                confusion[int(path.parent.name[-1]), int(label[-1])] += 1
                (alone,) = predictor.predict(path, task=task)
                assert alone.confidence == pytest.approx(confidence, abs=2e-3), "A prediction depends on its batch"
    assert confusion.tolist() == scored["classifiers"][scored["headline"]]["confusion_matrix"]


def check_exports(folder):
    export.main([str(folder), "run.onnx", "--trust-code"])
    predictor = cil_lightning.load(folder, trust_code=True)
    images = torch.rand(5, 3, predictor.image_size, predictor.image_size, generator=torch.Generator().manual_seed(0))
    (found,) = onnxruntime.InferenceSession("run.onnx").run(["probabilities"], {"images": images.numpy()})
    np.testing.assert_allclose(found, predictor(images), atol=1e-3)


def check_resumes(run, unbroken, *overrides):
    if not trains(unbroken):
        assert (
            results(run(*overrides, "trainer.max_time={seconds:0}"))["test_counts"]
            == results(unbroken)["test_counts"][:1]
        )
        command(f"resume={run.last}", "trainer.max_time=null", "trust_code=true")
        return assert_same_run(run.last, unbroken)
    with stopping_at(STOPS[0]), pytest.raises(SystemExit, match="143"):
        run(*overrides)
    assert results(run.last)["status"] == "interrupted"
    for step in (*(STOPS[1:] if results(unbroken)["method"] in WITH_LATER_STAGES else STOPS[1:2]), 0):
        with stopping_at(step), suppress(SystemExit):
            command(f"resume={run.last}", "trust_code=true")
            break
    assert_same_run(run.last, unbroken)


def check_replays(run, eager, *overrides):
    """With the real optimiser, its falling rate and every hook inside the recording."""
    folder, replays = captured(run, *overrides)
    steps = list(csv.DictReader((folder / "logs/version_0/metrics.csv").read_text().splitlines()))[-1]["step"]
    assert replays == int(steps) and bool(replays) == trains(folder), "Some steps ran eagerly"
    assert_same_run(folder, eager)


def signalled_before(callback, hook, task):
    carry_on = getattr(callback, hook)

    def signalled(self, trainer, module, *arguments):
        if module.learner.task_index == task:
            signal.raise_signal(signal.SIGTERM)
        carry_on(self, trainer, module, *arguments)

    return mock.patch.object(callback, hook, signalled)


@contextmanager
def stopped_before(callback, hook, task):
    with signalled_before(callback, hook, task), pytest.raises(SystemExit, match="143"):
        yield


def check_keeps_to_cudas_rules(run, capsys, *overrides):
    """From a GPU to the CPU and back, and in prediction, it mixes no devices, and no step waits for the card."""
    with mock.patch("cil_lightning.engine.saving.checkpoints.SECONDS_WORTH_SAVING", 0):
        with pretend_gpu() as gpu, stopped_before(AccuracyMatrix, "on_fit_end", task=0):
            run(*overrides, "train.epochs=1")
        # So the CPU writes both checkpoints: the finished first task, and the second after a step if it has one.
        with (
            stopped_before(AccuracyMatrix, "on_fit_end", task=1),
            signalled_before(Monitor, "on_train_batch_start", task=1),
        ):
            command(f"resume={run.last}", "trust_code=true")
    captures = gpu.captures
    with pretend_gpu() as gpu:
        command(f"resume={run.last}", "trust_code=true")
        predictor = cil_lightning.load(run.last).to("cuda")
        predictions = list(predictor.predict(run.data / "test", task=1 if predictor.takes_task else None))
    printed = capsys.readouterr().err
    assert bool(captures + gpu.captures) == trains(run.last)
    assert "eagerly" not in printed
    assert (results(run.last)["status"], len(predictions)) == ("finished", 12)


class Witness(Callback):
    """Writes digests of what this rank holds before any broadcast: after each step, and as each task has ended."""

    def __init__(self, folder):
        self.folder = Path(folder)

    def setup(self, trainer, module, stage):
        learner = module.learner

        def end_task():
            type(learner).end_task(learner)
            self.write("end", finished_state(learner))

        learner.end_task = end_task
        self.write("plan", [stage.images.pixels() for stage in learner.task.plan.stages])

    def on_train_batch_end(self, trainer, module, *_):
        learner = module.learner
        self.write("step", [*learner.parameters(), *(learner.reservoir.buffers() if learner.reservoir else ())])

    def write(self, moment, value):
        content = b"".join(tensor.detach().numpy().tobytes() for _, tensor in tensors_in(value))
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / f"{torch.distributed.get_rank()}.txt").open("a") as file:
            print(moment, hashlib.sha256(content).hexdigest(), file=file)


def run_on_two_ranks(run, folder, jobs):
    """`jobs` are lists of overrides. One pair of processes runs them all, since starting it takes longer than a job."""
    commands = []
    for job, overrides in enumerate(jobs):
        witness = f"+callbacks.witness={{_target_:tests.contract.Witness,folder:'{folder}/seen/{job}'}}"
        commands.append(run.arguments(*overrides, witness, f"output_dir={folder}/{job}"))
    on_two_ranks("tests.commands", json.dumps(commands))


def check_ranks_agreed(folder, job):
    scored = results(folder / str(job))
    assert (scored["status"], scored["test_counts"]) == ("finished", [8, 3, 1])
    first, second = ((folder / "seen" / str(job) / f"{rank}.txt").read_text().splitlines() for rank in (0, 1))
    for ours, theirs in zip(first, second, strict=True):
        assert ours == theirs, f"The ranks part at: {ours.split()[0]} of {scored['method']}"
    steps = [line for line in first if line.startswith("step")]
    assert len(set(steps)) == len(steps) - (scored["method"] in IDLE_ON_ONE_CLASS)
    assert bool(steps) == trains(folder / str(job))
    assert sum(line.startswith("end") for line in first) == 3
