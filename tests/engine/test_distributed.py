import numpy as np
import pytest
import torch
from PIL import Image

import cil_lightning
from cil_lightning.store.checkpoint_io import load_checkpoint
from tests import contract
from tests.processes import finish, free_port, start
from tests.support import assert_same_run, probe, results, stored_state


def naive_scores(folder, data, classifier):
    """One image at a time, through the stored model."""
    predictor = cil_lightning.load(folder, classifier)
    classes = len(predictor.class_names)
    confusion, top5 = np.zeros((classes, classes), int), 0
    for label, name in enumerate(predictor.class_names):
        for file in (data / "test" / name).iterdir():
            image = torch.tensor(np.array(Image.open(file))).permute(2, 0, 1)[None] / 255
            features = torch.stack([predictor.network.plain_features(image, turn) for turn in range(4)])
            ranking = predictor.classifier.score(features, predictor.network)[0].argsort(descending=True).tolist()
            confusion[label, ranking[0]] += 1
            top5 += label in ranking[:5]
    return confusion, top5


@pytest.mark.slow
def test_a_sweep_over_devices_runs_each_job_once_and_counts_exactly(run, tmp_path):
    # The last task has a single test image, so on several ranks some get none.
    arguments = run.arguments("method=fcs", "trainer.devices=3,1", "train.epochs=1", "+classifiers.gaussian={rank:2}")
    output = finish(start("cil_lightning", *arguments, "-m"))
    folders = sorted(file.parent for file in tmp_path.rglob("results.json"))
    assert [folder.name for folder in folders] == ["0", "1"] and output.count("Task 3/3") == 2
    for folder in folders:
        assert results(folder)["test_counts"] == [8, 3, 1]
        for name, scores in results(folder)["classifiers"].items():
            confusion, top5 = naive_scores(folder, run.data, name)
            right, seen = confusion.diagonal(), confusion.sum(1)
            row = [100 * right[task].sum() / seen[task].sum() for task in (slice(3), slice(3, 5), slice(5, 6))]
            (a11,), (a21, a22), _ = scores["accuracy_matrix"]
            assert scores["confusion_matrix"] == confusion.tolist()
            assert scores["accuracy_matrix"][-1] == pytest.approx(row)
            assert scores["last_accuracy"] == pytest.approx(100 * right.sum() / 12)
            assert scores["top5_accuracy"][-1] == pytest.approx(100 * top5 / 12)
            assert scores["mean_class_accuracy"][-1] == pytest.approx(100 * (right / seen).mean())
            assert scores["old_accuracy"][-1] == pytest.approx(100 * right[:5].sum() / 11)
            assert scores["forgetting"][-1] == pytest.approx((max(a11, a21) - row[0] + a22 - row[1]) / 2)


@pytest.mark.thorough
def test_two_slurm_tasks_learn_what_one_device_learns(run, tmp_path):
    """With no random draws in the step and batch norm synchronised, devices change nothing, the norm included."""
    options = [
        *(
            "method=pass",
            "method.without=[rotations,prototype_augmentation]",
            "backbone=resnet32",
            "head.temperature=1",
        ),
        *("dataset.augment.pad=0", "dataset.augment.flip=false", "+classifiers.gaussian={rank:0}", "train.epochs=1"),
        *("train.optimizer=sgd", "train.lr=1e-5", "trainer.sync_batchnorm=true", "dataset.image_size=16"),
    ]
    slurm = {"SLURM_NTASKS": "2", "SLURM_JOB_ID": "7", "SLURM_NODELIST": "127.0.0.1", "MASTER_PORT": free_port()}
    tasks = [
        start(
            "cil_lightning",
            *run.arguments(*options),
            "trainer.devices=2",
            SLURM_PROCID=rank,
            SLURM_LOCALID=rank,
            **slurm,
        )
        for rank in "01"
    ]
    alone = run(*options)
    for task in tasks:
        finish(task)
    (together,) = (file.parent for file in (tmp_path / "outputs").rglob("results.json"))
    start_of_task = load_checkpoint(alone / "first_task.pt")["network"]["backbones.0.0.weight"]
    ends = [stored_state(folder) for folder in (alone, together)]
    one, two = (end["network"]["backbones.0.0.weight"] - start_of_task for end in ends)
    assert (one - two).norm() < 0.05 * one.norm()
    one, two = (end["classifiers"]["gaussian"] for end in ends)
    assert one["counts"].tolist() == two["counts"].tolist() == [12, 9, 14, 7, 11, 10]
    for key in ("shared", "means"):
        assert (one[key] - two[key]).norm() < 0.02 * one[key].norm()


@pytest.mark.slow
def test_two_ranks_learn_and_count_what_one_does_where_a_method_looks_at_the_whole_batch(run, tmp_path):
    plain = [
        "+backbone._target_=tests.plugins.tiny.without_norm",
        "dataset.augment.pad=0",
        "dataset.augment.flip=false",
    ]
    jobs = [[*plain, f"method={method}"] for method in ("adagauss", "ewc", "si", "lucir", "adc")]
    jobs[0].append("method.plugins.bottleneck.width=3")
    contract.run_on_two_ranks(run, tmp_path / "jobs", jobs)
    for job, overrides in enumerate(jobs):
        assert_same_run(run(*overrides), tmp_path / "jobs" / str(job), rtol=1e-3, atol=1e-4)


def test_one_seed_gives_one_result(run):
    first, again, other = run("method=fcs"), run("method=fcs"), run("method=fcs", "seed=1")
    assert_same_run(first, again)
    with pytest.raises(AssertionError):
        assert_same_run(first, other)


@pytest.mark.thorough
def test_a_dead_rank_ends_the_run_and_leaves_no_process(run):
    arguments = run.arguments("method=finetune", probe("Fault", kind="die"), "trainer.devices=2", "output_dir=run")
    output = finish(start("cil_lightning", *arguments), code=1)
    assert "Rank 1 was killed by SIGKILL" in output and "Traceback" not in output
    assert (results("run")["status"], results("run")["test_counts"]) == ("failed", [8])
