from contextlib import ExitStack

import pytest
import yaml

from cil_lightning.cli.sweep import gpu_slot
from tests.support import assert_same_run, finish, refusal, results, start

SEARCH = ("-m", "hydra/sweeper=search", "hydra.sweeper.n_trials=3", "method=finetune", "train.lr=interval(1e-4,1e-2)")


def test_one_failed_job_loses_no_other_and_the_table_is_printed(run, capsys):
    assert "leaves no exemplar" in refusal(run, "-m", "method=wa", "memory.size=1,12,18")
    assert [results(run.last / job)["status"] for job in "12"] == ["finished"] * 2
    output = capsys.readouterr().out
    assert "wa memory.size=12" in output and f"python -m cil_lightning.report {run.last}" in output


def test_parallel_jobs_share_one_first_task(run, tmp_path):
    arguments = run.arguments("method=wa,lwf,replay", "sweep.share_first_task=true", "output_dir=sweep")
    finish(start("cil_lightning", "-m", "hydra/launcher=local", *arguments))
    assert len({results(f"sweep/{job}")["train_seconds"][0] for job in range(3)}) == 1
    assert_same_run(tmp_path / "sweep/1", run("method=lwf"))


def test_the_slurm_launcher_on_submitits_local_executor(run, tmp_path):
    # The ready configuration as it is, but handed to the executor that needs no cluster.
    (tmp_path / "local_slurm.py").write_text(
        "import submitit\nfrom cil_lightning.cli.train import main\n"
        "auto = submitit.AutoExecutor\n"
        "submitit.AutoExecutor = lambda cluster, **options: auto(cluster='local', **options)\n"
        "main()\n"
    )
    arguments = run.arguments("method=finetune", "seed=0,1", "output_dir=sweep", "hydra.launcher.gpus_per_node=0")
    finish(start("local_slurm", "-m", "hydra/launcher=slurm", *arguments))
    assert [(results(f"sweep/{job}")["status"], results(f"sweep/{job}")["seed"]) for job in (0, 1)] == [
        ("finished", 0),
        ("finished", 1),
    ]


def test_a_search_optimises_validation_accuracy(run):
    sweep = run(*SEARCH, "split.validation=0.3")
    trials = [results(sweep / job) for job in "012"]
    assert [(trial["scored_on"], trial["test_counts"]) for trial in trials] == [("validation", [11, 5, 3])] * 3
    best = yaml.safe_load((sweep / "optimization_results.yaml").read_text())["best_value"]
    assert best == pytest.approx(max(trial["classifiers"]["head"]["last_accuracy"] for trial in trials))


def test_a_search_on_the_test_set_must_be_asked_for_by_name(run):
    assert "sweep.tune_on_test=true" in refusal(run, *SEARCH)
    assert not list(run.scratch.rglob("results.json"))
    assert results(run(*SEARCH, "sweep.tune_on_test=true") / "2")["scored_on"] == "test"


def test_gpus_fill_evenly_and_are_given_back(tmp_path):
    with ExitStack() as jobs:
        assert [jobs.enter_context(gpu_slot(tmp_path, 2, 2)) for _ in range(3)] == [0, 1, 0]
    with gpu_slot(tmp_path, 2, 2) as gpu:
        assert gpu == 0
