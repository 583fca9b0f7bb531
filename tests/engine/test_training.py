import csv

import pytest
import torch
import torch.nn.functional as F

from cil_lightning.data.images import Images
from cil_lightning.data.loader import Loader
from cil_lightning.engine.step.stepper import Stepper
from cil_lightning.ops.colour import to_unit_range
from cil_lightning.ops.process_group import ProcessGroup
from cil_lightning.store.checkpoint_io import load_checkpoint
from tests.support import assert_same_run, command, inputs_of, probe, refusal, results, stored_state

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("images", "batch", "ranks"), [(10, 4, 1), (13, 6, 3), (1, 8, 2), (12, 6, 2)])
def test_an_epoch_counts_each_image_once_in_batches_of_one_shape(images, batch, ranks):
    data = Images.of(torch.arange(images).byte().view(-1, 1, 1, 1), torch.arange(images))
    counted, shapes = [], set()
    for rank in range(ranks):
        process_group = ProcessGroup()
        process_group.rank, process_group.world_size = rank, ranks
        from_host, resident = (
            list(Loader(data, batch, process_group, torch.device("cpu"), None, room).epoch(0)) for room in (0, 99)
        )
        torch.testing.assert_close(from_host, resident)
        for pixels, labels, weights, _ in from_host:
            assert pixels.flatten().tolist() == labels.tolist()
            counted += labels[weights == 1].tolist()
            shapes.add(len(labels))
    assert sorted(counted) == list(range(images)) and len(shapes) == 1


@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
def test_steps_equal_a_plain_pytorch_loop(run, optimizer):
    options = ("method=finetune", "dataset.augment.pad=0", "dataset.augment.flip=false", "train.eps=1e-3")
    ours, plain = (run.learner(*options, f"train.optimizer={optimizer}", "trainer.gradient_clip_val=0.5") for _ in "ab")
    images, network = ours.task.new_images, plain.network.to(memory_format=torch.contiguous_format)
    stepper = Stepper(ours, ours.task.plan)
    groups = [{"params": [p], "weight_decay": 2e-4 * (p.ndim > 1)} for p in network.parameters()]
    reference = torch.optim.Adam(groups, 1e-3, eps=1e-3) if optimizer == "adam" else torch.optim.SGD(groups, 1e-3, 0.9)
    for _ in range(3):
        stepper(inputs_of(images, (torch.arange(35) < 20).float()))
        inputs = (images[:20].pixels().permute(0, 3, 1, 2).contiguous() / 255 - network.mean) / network.std
        reference.zero_grad()
        F.cross_entropy(network.head(network.backbones[0](inputs)), images.labels[:20]).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        reference.step()
    torch.testing.assert_close(list(ours.network.parameters()), list(network.parameters()), atol=2e-6, rtol=0)


def test_the_log_has_every_term_and_rate_on_one_step_axis(run):
    folder = run("method=eeil", "train.drops=[20]", "trainer.log_every_n_steps=1", "split.max_tasks=2")
    rows = list(csv.DictReader((folder / "logs/version_0/metrics.csv").open()))
    steps = [row for row in rows if row["train/loss"]]
    assert [int(row["step"]) for row in steps] == list(range(1, 19))
    assert [float(row["train/lr"]) for row in steps] == pytest.approx(
        ([0.1] * 3 + [0.01] * 3) * 2 + [0.01] * 3 + [1e-4] * 3
    )
    last = {key: float(value) for key, value in steps[-1].items() if value}
    assert last["train/loss"] == pytest.approx(last["train/cross_entropy"] + last["train/distillation"])
    assert [float(row["test/accuracy"]) for row in rows if row["task"]] == results(folder)["classifiers"]["head"][
        "accuracy"
    ]


def test_a_loss_that_is_not_finite_fails_the_run_and_keeps_finished_tasks(run):
    assert "stopped being finite in task 2" in refusal(run, "method=finetune", probe("Fault", kind="nan"))
    assert (results(run.last)["status"], results(run.last)["test_counts"]) == ("failed", [8])
    assert all(tensor.isfinite().all() for tensor in stored_state(run.last)["prototypes"].values())
    assert not (run.last / "progress.pt").exists()


@pytest.mark.thorough
def test_fcs_and_replay_remember_digits_that_finetuning_forgets(tmp_path):
    command("-m", "method=finetune,fcs,replay", "train.epochs=6", "split.max_tasks=2", "output_dir=sweep")
    finetune, fcs, replay = (results(f"sweep/{job}")["classifiers"]["head"]["last_accuracy"] for job in range(3))
    assert min(fcs, replay) > finetune + 25


def test_bfloat16_trains_and_is_scored_in_float32(run):
    half, full = (
        load_checkpoint(run("method=lwf", f"trainer.precision={p}") / "model.pt") for p in ("bf16-mixed", "32-true")
    )
    half, full = (stored["learner"]["network"]["head.weight"] for stored in (half, full))
    assert half.dtype == torch.float32 and 0 < (half - full).abs().max() < 0.02


def test_a_frozen_transformer_sees_each_image_once(run, monkeypatch):
    seen = []
    monkeypatch.setattr(
        "cil_lightning.features.extractor.to_unit_range", lambda x: seen.append(len(x)) or to_unit_range(x)
    )
    model = ("backbone=timm", "backbone.name=test_vit", "backbone.pretrained=false", "dataset.image_size=32")
    folder = run("method=fcs_gaussian", *model, "train.epochs=0", "+classifiers.nearest_mean={}")
    assert sum(seen) == 63 + 12
    assert results(folder)["classifiers"]["gaussian"]["last_accuracy"] > 80


def test_storage_and_parameters_are_reported(run):
    scored = results(run("method=wa"))
    assert list(scored["classifiers"]) == ["head", "head_uncorrected", "nearest_mean"]
    assert scored["parameters"] == 2432 + 64 + 51_264 + 128 + 263_168 + 6 * 1025
    assert scored["trainable_parameters"] == [scored["parameters"] - rows * 1025 for rows in (3, 1, 0)]
    assert scored["stored"]["bytes"] == 18 * 8 * 8 * 3


@pytest.mark.parametrize(
    ("overrides", "counts"),
    [
        (["method=simplecil"], [0, 0, 0]),
        (["method=fecam", "backbone=lenet"], [2432 + 64 + 51_264 + 128 + 263_168 + 3 * 1024 + 1, 0, 0]),
        (["method=fecam", "train.epochs=0"], [0, 0, 0]),
    ],
)
def test_only_what_a_tasks_steps_can_change_counts_as_trainable(run, overrides, counts):
    assert results(run(*overrides))["trainable_parameters"] == counts


@pytest.mark.parametrize(
    ("source", "borrower"),
    [
        (["method=fcs"], ["method=fcs", "method.plugins.calibration.weight=3", "split.increment=3"]),
        (["method=fcs"], ["method=fcs_gaussian", "backbone=lenet"]),
        (["method=replay"], ["method=wa", "memory.selection=random"]),
    ],
)
def test_a_borrowed_first_task_gives_the_result_of_a_run_from_scratch(run, monkeypatch, source, borrower):
    lender, scratch = run(*source), run(*borrower)
    borrowed = run(*borrower, f"first_task={lender}")
    assert_same_run(borrowed, scratch)
    assert results(borrowed)["train_seconds"][0] == results(lender)["train_seconds"][0]


def test_a_first_task_shaped_differently_is_refused_by_key(run):
    lender = run("method=fcs", "split.max_tasks=1")
    for change in (
        "seed=1",
        "train.lr=0.1",
        "method.plugins.contrast.weight=1",
        "split.base=4",
        "split.validation=0.2",
    ):
        assert change.partition("=")[0] in refusal(run, "method=fcs", change, f"first_task={lender}")
        assert not run.last.exists()


@pytest.mark.parametrize("key", ["train.lr", "train.first.lr"])
def test_a_diverged_run_names_the_rate_that_was_in_force(run, key):
    assert f"Lower {key}," in refusal(run, "method=finetune", "train.optimizer=sgd", f"{key}=1e30")


@pytest.mark.thorough
def test_drift_gaussian_learns_the_digits_from_a_seed_that_diverges_unclipped():
    command("method=drift_gaussian", "seed=1", "split.max_tasks=1", "output_dir=run")
    assert results("run")["classifiers"]["gaussian"]["last_accuracy"] > 95
