import json
import shlex
import shutil
import sqlite3
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import fmean

import pytest
import submitit
import yaml

from cil_lightning.cli.sweeps.sweep import gpu_slot
from tests.processes import finish, start_fresh
from tests.support import ROOT, assert_same_run, command, refusal, results, stopping_at
from tests.tiers import thorough

pytestmark = pytest.mark.slow

SEARCH = ("-m", "hydra/sweeper=search", "hydra.sweeper.n_trials=3", "method=finetune", "train.lr=interval(1e-4,1e-2)")
BRIEF = ("split.max_tasks=1", "train.epochs=1")


def test_one_failed_job_loses_no_other_and_the_table_is_printed(run, capsys):
    assert "leaves no exemplar" in refusal(run, "-m", "method=wa", "memory.size=1,12,18", *BRIEF)
    assert [results(run.last / job)["status"] for job in "12"] == ["finished"] * 2
    output = capsys.readouterr().out
    assert "wa memory.size=12" in output and f"python -m cil_lightning.report {run.last}" in output


def test_the_recorded_command_holds_no_argument_of_a_logger(run):
    kind = "+loggers.mine._target_=lightning.pytorch.loggers.CSVLogger"
    record = (run("method=finetune", *BRIEF, kind, "+loggers.mine.name=A_KEY") / "provenance.json").read_text()
    assert kind in record and "+loggers.mine.name=???" in record and "A_KEY" not in record


def jobs(folder="sweep"):
    """The folders by method and seed."""
    found = [(results(file.parent), file.parent) for file in Path(folder).rglob("results.json")]
    assert all(one["status"] == "finished" for one, _ in found)
    by_job = {(one["method"], one["seed"]): path for one, path in found}
    assert len(by_job) == len(found)
    return by_job


def sweep(run, *overrides):
    command("-m", *run.arguments(*overrides), "output_dir=sweep")


def test_a_sweep_is_topped_up_whatever_numbers_its_jobs_now_have(run):
    sweep(run, "method=finetune")
    with stopping_at(8), pytest.raises(SystemExit, match="143"):
        sweep(run, "method=wa")
    before, stopped = Path("sweep/0/results.json").read_bytes(), Path("sweep/0-2")
    assert results(stopped)["status"] == "interrupted"
    sweep(run, "method=wa,finetune", "seed=1,0")
    assert Path("sweep/0/results.json").read_bytes() == before and len(jobs()) == 4
    assert (jobs()["finetune", 0], jobs()["wa", 0]) == (Path("sweep/0"), stopped)
    assert len(json.loads((stopped / "provenance.json").read_text())["resumed"]) == 1
    assert_same_run(stopped, run("method=wa"))


def test_no_finished_job_stands_in_for_one_with_other_settings_data_or_code(run):
    run.data, counts = shutil.copytree(run.data, Path("data").absolute()), []
    Path("mine").mkdir()
    Path("mine/topped.py").write_text("from cil_lightning import Plugin\nclass Own(Plugin): pass\n")

    def again(*overrides):
        own = ("--config-dir=mine", "+method.plugins.own._target_=topped.Own")
        sweep(run, "method=frozen", "backbone=resnet8", "split.max_tasks=1", *own, *overrides)
        counts.append(len(list(Path("sweep").rglob("results.json"))))

    again()
    again("seed=0", "speed.capture=false")
    again("speed.capture=true,false")
    again("classifiers.kernel_ridge.ridge=1")
    (run.data / "train/class0/000.png").unlink()
    again()
    Path("mine/topped.py").write_text("from cil_lightning import Plugin\nclass Own(Plugin): weight = 2\n")
    del sys.modules["topped"]
    again()
    assert counts == [1, 1, 2, 3, 4, 5]


@pytest.mark.parametrize("workers", [1, thorough(2)])
def test_local_jobs_top_a_sweep_up_and_share_one_first_task(run, workers):
    sweep(run, "method=finetune", *BRIEF)
    options = ("hydra/launcher=local", f"hydra.launcher.n_jobs={workers}", "sweep.share_first_task=true")
    arguments = ("-m", *run.arguments("method=wa,replay", *options, "split.max_tasks=2", "output_dir=sweep"))
    if workers == 1:
        command(*arguments)
    else:
        finish(start_fresh("cil_lightning", *arguments))
    assert len(jobs()) == 3 and len({results(jobs()[name, 0])["train_seconds"][0] for name in ("wa", "replay")}) == 1
    assert_same_run(jobs()["replay", 0], run("method=replay", "split.max_tasks=2"))


@pytest.mark.parametrize("executor", ["debug", thorough("local")])
def test_the_slurm_launcher_on_an_executor_that_needs_no_cluster(run, monkeypatch, executor):
    """The first runs its jobs in this process, and the second in others."""
    auto = submitit.AutoExecutor
    monkeypatch.setattr(submitit, "AutoExecutor", lambda cluster, **options: auto(cluster=executor, **options))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    sweep(run, "method=finetune", "seed=1", *BRIEF)
    sweep(run, "hydra/launcher=slurm", "method=finetune", "seed=0,1", *BRIEF, "hydra.launcher.gpus_per_node=0")
    assert jobs() == {("finetune", 1): Path("sweep/0"), ("finetune", 0): Path("sweep/0-2")}


@pytest.mark.parametrize(
    ("override", "cure"),
    [
        ("trainer.devices=1,4", "a sweep for each value"),
        ("trainer.num_nodes=1,2", "a sweep for each value"),
        ("trainer.devices=auto", "Give a number"),
        ("trainer.devices=-1", "Give a number"),
    ],
)
def test_the_slurm_launcher_refuses_a_size_that_it_cannot_ask_for(run, monkeypatch, override, cure):
    monkeypatch.setattr("submitit.AutoExecutor", lambda **_: pytest.fail("A job was submitted"))
    assert cure in refusal(run, "-m", "hydra/launcher=slurm", override)


def test_a_stored_study_finishes_its_interrupted_trial_and_then_tries_new_values(run):
    stored = ("hydra.sweeper.storage=sqlite:///study.db", "hydra.sweeper.study_name=rates", "hydra.sweeper.n_trials=1")
    search = (*SEARCH[1:2], *SEARCH[3:], *stored, "split.validation=0.3", *BRIEF)
    with stopping_at(1), pytest.raises(SystemExit, match="143"):
        sweep(run, *search)
    sweep(run, *search)
    sweep(run, *search)
    with closing(sqlite3.connect("study.db")) as study:
        states, rates = zip(
            *study.execute("select state, param_value from trials natural join trial_params"), strict=True
        )
    assert states == ("RUNNING", "COMPLETE", "COMPLETE") and rates[0] == rates[1] != rates[2]
    assert [results(folder)["status"] for folder in Path("sweep").glob("0*")] == ["finished"] * 2


def test_a_stored_study_is_refused_to_several_ranks(run, monkeypatch):
    for name, value in {"RANK": "0", "WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("cil_lightning.engine.distributed.ranks.join", lambda *_: pytest.fail("It went on"))
    assert "every rank" in refusal(run, *SEARCH, "split.validation=0.3", "hydra.sweeper.storage=sqlite:///study.db")


def test_a_search_optimises_validation_accuracy(run):
    folder = run(*SEARCH, "split.validation=0.3", "train.epochs=1")
    trials = [results(folder / job) for job in "012"]
    assert [(trial["scored_on"], trial["test_counts"]) for trial in trials] == [("validation", [11, 5, 3])] * 3
    best = yaml.safe_load((folder / "optimization_results.yaml").read_text())["best_value"]
    assert best == pytest.approx(max(trial["classifiers"]["head"]["last_accuracy"] for trial in trials))


def test_a_trial_is_the_mean_over_seeds_and_the_winners_command_runs_on_the_test_set(run, capsys):
    folder = run(*SEARCH, "split.validation=0.3", "seed=4,5", *BRIEF, "backbone=resnet8")
    trials = [[results(folder / f"{job}/seed{seed}") for seed in (4, 5)] for job in range(3)]
    means = [fmean(one["classifiers"]["head"]["last_accuracy"] for one in trial) for trial in trials]
    best = yaml.safe_load((folder / "optimization_results.yaml").read_text())
    assert list(best["best_params"]) == ["train.lr"] and best["best_value"] == pytest.approx(max(means))
    command(*shlex.split(capsys.readouterr().out.splitlines()[-1])[3:], "output_dir=winner")
    assert jobs("winner").keys() == {("finetune", 4), ("finetune", 5)} and results("winner/0")["scored_on"] == "test"
    assert yaml.safe_load(Path("winner/0/config.yaml").read_text())["train"]["lr"] == best["best_params"]["train.lr"]
    assert "does not tune the seed" in refusal(run, *SEARCH, "seed=int(interval(0,9))")
    Path("mine/experiment").mkdir(parents=True)
    Path("mine/experiment/lucky.yaml").write_text("# @package _global_\nhydra: {sweeper: {params: {seed: '0,1'}}}\n")
    assert "luckiest seed" in refusal(run, *SEARCH, "split.validation=0.3", "--config-dir=mine", "experiment=lucky")


def test_a_search_averages_over_class_orders_and_says_when_it_picks_one(run, capsys):
    brief = (*SEARCH, "hydra.sweeper.n_trials=1", "split.validation=0.3", *BRIEF)
    folder = run(*brief, "seed=1,2", "split.order=${seed}")
    first, second = (results(folder / f"0/seed{seed}")["class_order"] for seed in (1, 2))
    printed = capsys.readouterr().out
    assert first != second and "'split.order=${seed}'" in printed.splitlines()[-1] and "easiest" not in printed
    run(*brief, "split.order=1,2")
    assert "easiest class order" in capsys.readouterr().out


def test_a_search_on_the_test_set_must_be_asked_for_by_name(run):
    assert "sweep.tune_on_test=true" in refusal(run, *SEARCH)
    assert not list(run.scratch.rglob("results.json"))
    assert (
        results(run(*SEARCH, *BRIEF, "hydra.sweeper.n_trials=1", "sweep.tune_on_test=true") / "0")["scored_on"]
        == "test"
    )


def test_a_search_whose_trials_all_fail_says_so(run):
    assert "Every trial failed" in refusal(
        run, *SEARCH, "split.validation=0.3", "split.base=7", "hydra.sweeper.n_trials=2"
    )


def test_gpus_fill_evenly_and_are_given_back(tmp_path):
    with ExitStack() as jobs:
        assert [jobs.enter_context(gpu_slot(tmp_path, 2, 2)) for _ in range(3)] == [0, 1, 0]
    with gpu_slot(tmp_path, 2, 2) as gpu:
        assert gpu == 0
