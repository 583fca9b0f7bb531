"""Lightning's Trainer arguments, callbacks and loggers."""

import csv
import inspect
from pathlib import Path

import pytest
import torch
import yaml
from lightning.pytorch import Trainer

import cil_lightning
from cil_lightning.cli.commands import report
from cil_lightning.config.files import CONF
from cil_lightning.engine.hardware import choose_hardware
from tests import contract
from tests.processes import finish, start
from tests.support import assert_same_run, command, refusal, results, settings_of, stopped

pytestmark = pytest.mark.slow

STOCK = "lightning.pytorch.callbacks"
CURVE = ("split.validation=0.25", "trainer.check_val_every_n_epoch=1")


def logged(folder, name):
    rows = csv.DictReader((folder / "logs/version_0/metrics.csv").read_text().splitlines())
    return [float(row[name]) for row in rows if row.get(name)]


def test_every_trainer_argument_is_declared_and_documented():
    declared = set(yaml.safe_load((CONF / "trainer/default.yaml").read_text()))
    assert declared == set(inspect.signature(Trainer).parameters)
    page = (CONF.parent / "docs/lightning.md").read_text()
    assert not [name for name in declared if f"`{name}" not in page]


@pytest.mark.parametrize(
    ("override", "cure"),
    [
        ("max_epochs=7", "train.epochs"),
        ("max_steps=7", "trainer.max_time"),
        ("limit_test_batches=0.5", "trainer.fast_dev_run"),
        ("enable_checkpointing=false", "checkpoint_seconds"),
        ("default_root_dir=logs", "output_dir"),
        ("precision=64-true", "trainer.precision"),
        ("strategy=fsdp", "trainer.strategy"),
    ],
)
def test_what_cannot_work_is_refused_with_the_key_to_set(run, override, cure):
    assert cure in refusal(run, f"trainer.{override}") and not run.last.exists()


def test_a_refused_key_may_say_what_happens_anyway():
    assert settings_of("trainer.max_steps=-1", "trainer.enable_checkpointing=true").trainer == settings_of().trainer


def test_fast_dev_run_takes_one_step_a_stage_and_is_marked(run):
    folder = run("method=eeil", "trainer.fast_dev_run=true", "train.epochs=50")
    assert logged(folder, "step")[-1] == 1 + 2 + 2
    assert [warning["kind"] for warning in results(folder)["warnings"]] == ["trial_run"]
    report.main([str(folder), "--figures=0"])
    assert "trial" in Path("report/table.md").read_text()


def test_accumulated_batches_equal_one_larger_batch(tmp_path, run):
    # Without batch norm or random draws, and with 18 images in the task, so that all batches are full.
    plain = ("method=finetune", "+backbone={_target_:torch.nn.Conv2d,in_channels:3,out_channels:4,kernel_size:3}")
    plain += ("dataset.augment.pad=0", "dataset.augment.flip=false", "split.order=[3,4]", "split.base=2")
    plain += ("split.increment=null",)
    whole = run(*plain, "train.batch_size=6")
    assert_same_run(run(*plain, "train.batch_size=3", "trainer.accumulate_grad_batches=2"), whole, rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("override", "reason"),
    [
        ("trainer.accumulate_grad_batches=2", "only some steps update"),
        ("trainer.precision=16-mixed", "rescales the loss"),
        ("trainer.detect_anomaly=true", "reads every gradient"),
        ("+callbacks.calls={_target_:tests.own_parts.Calls,file:calls.txt}", "a callback has a hook"),
    ],
)
def test_what_cannot_be_captured_says_why_and_still_resumes(run, capsys, override, reason):
    folder, replays = contract.captured(run, "method=lwf", override)
    assert replays == 0 and capsys.readouterr().err.count(reason) == 1
    command(f"resume={stopped(run, 'method=lwf', override, step=5)}", "trust_code=true")
    assert_same_run(run.last, folder)


def test_half_precision_learns_what_float32_learns(run):
    full, half = (run("method=replay", "train.epochs=4", f"trainer.precision={one}") for one in ("32", "16-mixed"))
    assert logged(half, "train/loss") != logged(full, "train/loss")
    assert logged(half, "train/loss") == pytest.approx(logged(full, "train/loss"), rel=0.2)


def test_max_time_saves_and_stops_and_each_resume_gets_further(run):
    folder = run("method=replay", "train.epochs=1", "trainer.max_time=00:00:00:00")
    sessions = 1
    while results(folder)["status"] == "interrupted":
        command(f"resume={folder}")
        sessions += 1
    assert sessions == 9  # One step each.
    assert_same_run(folder, run("method=replay", "train.epochs=1"))


@pytest.mark.thorough
def test_two_devices_keep_max_time_and_draw_one_curve(run, tmp_path):
    arguments = run.arguments("method=replay", *CURVE, "trainer.devices=2", "trainer.accumulate_grad_batches=2")
    finish(start("cil_lightning", *arguments, "trainer.max_time={seconds:0}", "output_dir=two"))
    assert results("two")["status"] == "interrupted"
    finish(start("cil_lightning", "resume=two", "trainer.max_time=null"))
    assert logged(Path("two"), "val/accuracy")[1::2] == pytest.approx(results("two")["classifiers"]["head"]["accuracy"])


def test_the_curve_ends_at_each_tasks_score_and_changes_nothing(run):
    folder = run("method=lwf", *CURVE, "trainer.num_sanity_val_steps=2")
    assert logged(folder, "val/epoch") == [1, 2] * 3
    assert logged(folder, "val/accuracy")[1::2] == pytest.approx(results(folder)["classifiers"]["head"]["accuracy"])
    assert_same_run(folder, run("method=lwf", CURVE[0]))
    assert len(logged(run("method=lwf", CURVE[0], "trainer.val_check_interval=1"), "val/accuracy")) > 6
    assert "split.validation" in refusal(run, CURVE[1])


def test_overfit_batches_repeats_the_same_images(run, scripted):
    seen = []
    watch = scripted(loss=lambda _, step: seen.append(step.batch.ids.tolist()) or {})
    run("method=finetune", "trainer.overfit_batches=1", "split.max_tasks=1", watch)
    assert seen == [seen[0]] * 2


@pytest.mark.parametrize("profiler", ["simple", "advanced", "pytorch"])
def test_a_profiler_reports_on_each_tasks_steps(run, capsys, profiler):
    folder = run("method=finetune", f"trainer.profiler={profiler}", "train.epochs=3", "split.max_tasks=2")
    reports = [file.read_text() for file in (folder / "logs/profiles").glob("*.txt")]
    assert [("aten::" if profiler == "pytorch" else "training_step") in one for one in reports] == [
        True
    ] * 2 and "logs/profiles" in capsys.readouterr().err


def test_apples_gpu_is_used_where_asked_for_and_present(monkeypatch, run):
    assert "needs a Mac" in refusal(run, "trainer.accelerator=mps")
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert choose_hardware(settings_of("trainer.accelerator=mps")).device(0).type == "mps"
    assert "trainer.devices=1" in refusal(run, "trainer.accelerator=mps", "trainer.devices=2")


def test_a_callback_sees_every_task_epoch_and_update_and_can_log(run):
    folder = run(
        "method=finetune", "+callbacks.calls._target_=tests.own_parts.Calls", "+callbacks.calls.file=calls.txt"
    )
    lines = Path("calls.txt").read_text().splitlines()
    assert lines.count("fit") == 3 and lines.count("update True") == 12
    assert [line[6:] for line in lines if line.startswith("epoch")] == ["0 3", "1 6", "0 8", "1 10", "0 11", "1 12"]
    assert logged(folder, "own/steps") == [3, 6, 8, 10, 11, 12]
    assert_same_run(folder, run("method=finetune"))


def test_early_stopping_acts_on_each_task_and_warns_of_skipped_stages(run):
    stop = f"+callbacks.stop={{_target_:{STOCK}.EarlyStopping,monitor:val/loss,patience:1,min_delta:100}}"
    folder = run("method=eeil", *CURVE, stop, "train.epochs=9")
    assert logged(folder, "val/epoch") == [1, 2] * 3
    assert [one["task"] for one in results(folder)["warnings"] if one["kind"] == "stages_skipped"] == [2, 3]
    assert (
        logged(run("method=lwf", *CURVE, stop, "train.epochs=9", "trainer.min_epochs=3"), "val/epoch") == [1, 2, 3] * 3
    )


def test_stock_callbacks_work(run):
    monitor = f"+callbacks.rates={{_target_:{STOCK}.LearningRateMonitor,logging_interval:epoch}}"
    best = f"+callbacks.best={{_target_:{STOCK}.ModelCheckpoint,monitor:val/accuracy,mode:max}}"
    folder = run(
        "method=finetune", "adapt=false", *CURVE, monitor, best, f"+callbacks.bar._target_={STOCK}.TQDMProgressBar"
    )
    assert logged(folder, "lr-Adam/pg1") == pytest.approx([1e-3, 1e-4] * 3)
    assert len(list(folder.rglob("*.ckpt"))) == 3
    assert_same_run(folder, run("method=finetune", "adapt=false", CURVE[0]))


@pytest.mark.parametrize(
    ("override", "words"),
    [
        (f"+callbacks.a={{_target_:{STOCK}.StochasticWeightAveraging,swa_lrs:0.1}}", "after_step"),
        (f"+callbacks.a={{_target_:{STOCK}.EarlyStopping,monitor:val_loss}}", "val/loss"),
        ("+callbacks.a._target_=torch.nn.ReLU", "not a Lightning Callback"),
        ("+loggers.a._target_=torch.nn.ReLU", "not a Lightning Logger"),
        ("+callbacks.a.patience=3", "needs a _target_"),
    ],
)
def test_a_callback_or_logger_that_cannot_work_is_refused(run, override, words):
    assert words in refusal(run, override) and not run.last.exists()


def test_a_users_logger_gets_settings_steps_and_scores_once(run):
    folder = run("method=replay", "+loggers.own={_target_:lightning.pytorch.loggers.CSVLogger,save_dir:own,name:logs}")
    assert Path("own/logs/version_0/metrics.csv").read_text() == (folder / "logs/version_0/metrics.csv").read_text()
    assert yaml.safe_load(Path("own/logs/version_0/hparams.yaml").read_text())["method.name"] == "replay"
    assert cil_lightning.load(folder).class_names == results(folder)["class_names"]
