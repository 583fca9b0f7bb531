import json
import socket
import struct
from unittest import mock

import pytest
import wandb
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from wandb.proto.wandb_internal_pb2 import Record

from cil_lightning.cli.commands import dashboard
from cil_lightning.engine.tracking.wandb_logger import WandbLogger
from cil_lightning.store.run_folder import RunFolder
from tests.support import command, probe, refusal, results, settings_of

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def closed_server(monkeypatch, tmp_path):
    """W&B's address is a local port on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        monkeypatch.setenv("WANDB_BASE_URL", f"http://127.0.0.1:{held.getsockname()[1]}")
        for name in ("WANDB_CONFIG_DIR", "WANDB_CACHE_DIR", "WANDB_DATA_DIR"):
            monkeypatch.setenv(name, str(tmp_path / "wandb_home"))
        yield
        wandb.teardown()


def records(file):
    """W&B's private log format: a 7-byte header, then 32 KiB blocks of chunks."""
    content, position, pending = file.read_bytes(), 7, b""
    while position + 7 <= len(content):
        if (left := 32768 - position % 32768) < 7:
            position += left
            continue
        _, length, kind = struct.unpack_from("<IHB", content, position)
        pending += content[position + 7 : position + 7 + length]
        position += 7 + length
        if kind in (1, 4):
            yield Record.FromString(pending)
            pending = b""


def as_dict(items):
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}


def read(file):
    found = list(records(file))
    history = [as_dict(record.history.item) for record in found if record.HasField("history")]
    summary = as_dict(item for record in found for item in record.summary.update)
    return next(record.run for record in found if record.HasField("run")), history, summary, found


def test_each_job_of_a_sweep_is_one_named_wandb_run(run):
    options = (
        "method=lwf",
        "train.lr=0.001,0.002",
        "logger=wandb",
        "logger.offline=true",
        "trainer.log_every_n_steps=2",
    )
    sweep = run("-m", *options)
    groups = set()
    for job, rate in enumerate((0.001, 0.002)):
        (file,) = (sweep / str(job)).glob("wandb/offline-run-*/*.wandb")
        about, history, summary, found = read(file)
        groups.add(about.run_group)
        scores = results(sweep / str(job))["classifiers"]["head"]
        assert about.display_name == f"lwf train.lr={rate}"
        assert as_dict(about.config.update)["train"]["lr"] == rate
        steps = [row["trainer/global_step"] for row in history if "train/loss" in row]
        assert steps == sorted(set(steps)) and any("train/distillation" in row for row in history)
        by_task = [(row["task"], row["test/accuracy"], row.get("test/forgetting")) for row in history if "task" in row]
        assert by_task == list(zip((1, 2, 3), scores["accuracy"], scores["forgetting"], strict=True))
        assert ("test/*", "task") in {(record.metric.glob_name, record.metric.step_metric) for record in found}
        assert summary["last_accuracy"] == scores["last_accuracy"]
        (matrix,) = file.parent.rglob("accuracy_matrix*.table.json")
        assert json.loads(matrix.read_text())["data"][-1] == [3, 3, scores["accuracy_matrix"][2][2]]
        (confusion,) = file.parent.rglob("confusion_matrix*.table.json")
        assert sum(row[2] for row in json.loads(confusion.read_text())["data"]) == 12
    assert len(groups) == 1 and groups != {""}


def test_a_resumed_run_keeps_its_wandb_id_and_axis(run, monkeypatch):
    monkeypatch.setenv("STOP_AT_STEP", "8")
    with pytest.raises(SystemExit):
        run("method=finetune", probe("Stop"), "logger=wandb", "logger.offline=true", "trainer.log_every_n_steps=1")
    command(f"resume={run.last}", "trust_code=true")
    sessions = [read(file) for file in sorted(run.last.glob("wandb/offline-run-*/*.wandb"))]
    assert len({about.run_id for about, *_ in sessions}) == 1 and all(about.resume for about, *_ in sessions)
    steps = [row["trainer/global_step"] for _, history, *_ in sessions for row in history if "train/loss" in row]
    assert steps == list(range(1, 13))


def test_wandb_gets_no_argument_of_another_logger(run):
    other = (
        "+loggers.mine._target_=lightning.pytorch.loggers.CSVLogger",
        "+loggers.mine.name=choice(STANDS_FOR_A_KEY)",
    )
    sweep = run("-m", "method=finetune", "split.max_tasks=1", "logger=wandb", "logger.offline=true", *other)
    (session,) = sweep.glob("0/wandb/offline-run-*")
    sent = [file for file in (*session.glob("*.wandb"), *session.glob("files/**/*")) if file.is_file()]
    assert sent and not [file.name for file in sent if b"STANDS_FOR_A_KEY" in file.read_bytes()]


@pytest.mark.parametrize("override", ["logger.project=team/project", f"logger.tags=[{'x' * 65}]"])
def test_a_name_that_wandb_would_refuse_is_refused_at_the_start(run, override):
    assert f"W&B refuses {override.partition('=')[0]}" in refusal(run, "logger=wandb", "logger.offline=true", override)
    assert not run.last.exists()


def test_long_names_are_cut_but_stay_apart_and_the_last_upload_has_time():
    with mock.patch.object(wandb, "init") as init:
        for end in "ab":
            long = [f"logger.{key}={'x' * 200}{end}" for key in ("name", "group")]
            WandbLogger(settings_of("logger=wandb", *long), mock.MagicMock(read_results=lambda: {"scenario": None}))
    first, second = (call.kwargs for call in init.call_args_list)
    assert all(len(first[key]) == 128 and first[key] != second[key] for key in ("name", "group"))
    assert first["config"]["variant"] == "x" * 200 + "a"
    assert (first["settings"].init_timeout, first["settings"].finish_timeout) == (30, 600)


def test_a_run_that_did_not_learn_is_tagged(run):
    folder = run(
        "method=finetune", probe("Spoil", kind="dead"), "logger=wandb", "logger.offline=true", "logger.tags=[a]"
    )
    _, _, summary, found = read(next(folder.glob("wandb/offline-run-*/*.wandb")))
    *_, tags = (list(record.run.tags) for record in found if record.HasField("run"))
    assert tags == ["a", "warning:chance_accuracy", "warning:dead_features"]
    assert summary["warnings"] == len(results(folder)["warnings"]) > 0
    assert summary["warning_messages"].startswith("Task 1: The features are dead")


def test_a_confusion_matrix_past_ten_thousand_cells_arrives_whole(run):
    folder = RunFolder(run("method=finetune"))
    scored, settings = folder.read_results() | {"class_names": list(map(str, range(110)))}, folder.read_settings()
    scored["classifiers"]["head"]["confusion_matrix"] = [[1] * 110] * 110
    settings.logger.offline = True
    WandbLogger(settings, folder).close(scored)
    (table,) = folder.path.rglob("confusion_matrix*.table.json")
    assert (len(json.loads(table.read_text())["data"]), wandb.Table.MAX_ROWS) == (12_100, 10_000)


@pytest.mark.thorough
def test_a_wandb_outage_costs_no_run(run, monkeypatch):
    monkeypatch.setenv("WANDB_API_KEY", "0" * 40)
    folder = run("method=finetune", "logger=wandb", "logger.timeout_seconds=3")
    assert results(folder)["status"] == "finished"
    (file,) = folder.glob("wandb/offline-run-*/*.wandb")
    assert read(file)[2]["status"] == "finished"


def test_tensorboard(run, monkeypatch):
    monkeypatch.setattr(wandb, "init", pytest.fail)
    folder = run("method=finetune", "logger=tensorboard")
    events = EventAccumulator(str(folder / "logs/version_0")).Reload().Scalars("test/accuracy")
    assert [event.step for event in events] == [6, 10, 12]
    assert [event.value for event in events] == pytest.approx(results(folder)["classifiers"]["head"]["accuracy"])


def test_the_workspace_draws_what_runs_log(run):
    stream = ("scenario=[domain,online,few_shot,long_tailed]", "split.kind=rotated", "split.tasks=2", "train.epochs=1")
    folders = [run("method=finetune", "logger=wandb", "logger.offline=true", *more) for more in ((), stream)]
    (about, history, summary, _), (other, more, *_) = (
        read(next(one.glob("wandb/offline-run-*/*.wandb"))) for one in folders
    )
    assert "rotated" in as_dict(other.config.update)["variant"]
    workspace = dashboard.build_workspace("team", "project", "name", "test")
    panels = [panel for section in workspace.sections for panel in section.panels]
    drawn = {key for panel in panels for key in ([panel.x, *panel.y] if hasattr(panel, "y") else panel.metrics)}
    assert panels and drawn - {key for row in [*history, summary, *more] for key in row} == {
        f"test/{size}_shot_accuracy"
        for size in ("many", "medium")  # No class here is that large.
    }
    assert as_dict(about.config.update)["variant"] == "finetune"
    assert "variant" in workspace._to_model().spec.model_dump_json()
