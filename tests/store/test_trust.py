import shutil
import sys
from unittest import mock

import numpy as np
import pytest
import yaml

import cil_lightning
from cil_lightning.cli.commands import analyse, classes, evaluate, export
from cil_lightning.common.errors import UserError
from cil_lightning.engine.tracking.run_logger import RunLogger
from cil_lightning.reporting.comparison import compare
from tests.support import command, make_dataset, refusal, results, stopped

pytestmark = pytest.mark.slow


def edit_config(folder, change):
    config = yaml.safe_load((folder / "config.yaml").read_text())
    change(config)
    (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))


@pytest.fixture
def loggers(monkeypatch):
    """The kinds that runs asked for. None is opened."""
    kinds = []
    monkeypatch.setattr(
        "cil_lightning.engine.tracking.loggers._chosen_logger",
        lambda settings, _: kinds.append(settings.logger.kind) or RunLogger(),
    )
    return kinds


def test_only_the_users_own_run_keeps_its_logger_and_cache(run, tmp_path, loggers, capsys):
    own = stopped(run, "method=wa", "logger=wandb", f"cache_dir={tmp_path / 'chosen'}")
    sent, asked = (shutil.copytree(own, tmp_path / name) for name in ("sent", "asked"))
    shutil.rmtree(tmp_path / "chosen")
    command(f"resume={sent}")
    assert not (tmp_path / "chosen").exists() and "Not using the run's logger=wandb" in capsys.readouterr().err
    command(f"resume={asked}", "logger=wandb")
    command(f"resume={own}")
    assert loggers == ["wandb", "csv", "wandb", "wandb"] and (tmp_path / "chosen").exists()


def test_a_chosen_cache_is_kept_under_the_default_logger_too(run, tmp_path, capsys):
    command(f"resume={stopped(run, 'method=wa', f'cache_dir={tmp_path}/chosen')}", "dry_run=true")
    assert "Not using" not in capsys.readouterr().err


def test_no_command_follows_an_edited_cache_or_address(run, tmp_path):
    folder = run("method=wa")
    edit_config(folder, lambda config: config.update(cache_dir=str(tmp_path / "victim")))
    analyse.main([str(folder)])
    command(f"extend={folder}", f"dataset.root={make_dataset(tmp_path / 'new', [4], [1], first=6)}")
    assert not (tmp_path / "victim").exists()
    edit_config(folder, lambda config: config["dataset"].update(name="cifar100", format="official", url="file:///x"))
    with mock.patch("cil_lightning.data.readers.published.official.download") as download:
        assert "dataset.download=true" in refusal(command, f"extend={folder}", "dataset.root=nowhere")
    download.assert_not_called()


def test_a_link_in_the_folder_is_not_written_through(run, tmp_path):
    folder, victim = stopped(run, "method=wa"), tmp_path / "victim"
    victim.write_text("mine")
    (folder / "results.json.partial").symlink_to(victim)
    command(f"resume={folder}")
    assert (victim.read_text(), results(folder)["status"]) == ("mine", "finished")


def test_a_model_from_another_run_is_refused(run):
    finished, unfinished, other = run("method=wa"), stopped(run, "method=wa"), run("method=wa", "seed=1")
    for folder in (finished, unfinished):
        shutil.copy(other / "model.pt", folder)
    with pytest.raises(UserError, match="belongs to another run"):
        cil_lightning.load(finished)
    assert "belongs to another run" in refusal(export.main, [str(finished), "a.onnx"])
    assert "belongs to another run" in refusal(command, f"resume={unfinished}")


def test_the_configuration_and_the_model_are_enough_to_predict(run):
    folder = run("method=wa")
    for name in ("results.json", "provenance.json", "first_task.pt"):
        (folder / name).unlink()
    assert len(cil_lightning.load(folder).class_names) == 6
    edit_config(folder, lambda config: config["dataset"].update(mean=[0, 0, 0]))
    with pytest.raises(UserError, match=r"config\.yaml differs in dataset\.mean"):
        cil_lightning.load(folder)


def test_results_from_another_run_are_neither_reported_nor_summarised(run):
    folder = run("method=wa")
    shutil.copy(run("method=wa", "train.lr=0.01") / "results.json", folder)
    assert "different runs" in refusal(command, f"resume={folder}")
    assert "different runs" in compare([folder]).left_out[0][1]


def test_a_run_does_not_go_on_under_an_edited_schedule(run):
    folder = stopped(run, "method=wa")
    edit_config(folder, lambda config: config["train"].update(lr=0.5))
    assert "train.lr (0.1 there, 0.5 here)" in refusal(command, f"resume={folder}")


@pytest.mark.usefixtures("undrawn")
def test_no_stored_data_set_split_transform_optimiser_or_metric_is_imported_without_trust(run):
    names = {"dataset": "tests.data.own_datasets.Shapes", "dataset.augment": "torch.nn.Identity"}
    names |= {"train.optimizer": "torch.optim.RMSprop", "train.scheduler": "torch.optim.lr_scheduler.ConstantLR"}
    names |= {"metrics.f1": "torchmetrics.F1Score", "split": "tests.scenarios.own_splits.Returning"}
    overrides = [f"+{key}._target_={name}" for key, name in names.items()]
    cut, plain = run("method=replay", *overrides), run("method=replay", *overrides[:-1])
    with np.load(plain / "images.npz") as stored:  # Without sketches, `evaluate` would look for the old images.
        ledger = dict(stored)
    ledger["ledger"]["sketch"] = 0
    np.savez(plain / "images.npz", **ledger)
    edit_config(plain, lambda config: config["dataset"].update(near_copies=True))
    fresh = make_dataset(run.scratch / "fresh", train=[], test=[5] * 6) / "test"
    with mock.patch("pkgutil.resolve_name", side_effect=AssertionError) as importing:
        message = refusal(command, f"resume={cut}")
        assert all(name in message for name in names.values())
        assert "If you trust it" in refusal(command, f"extend={plain}", f"dataset.root={fresh}")
        assert "If you trust it" in refusal(analyse.main, [str(plain)])
        assert len(list(cil_lightning.load(cut).predict(fresh))) == 30 and len(compare([cut, plain]).tables) == 2
        evaluate.main([str(plain), str(fresh)])
        classes.main([str(plain), "--drop", "class0", "--out", "edited"])
    assert not importing.called


def test_a_run_that_names_no_code_puts_no_folder_on_pythons_path(run):
    folder = stopped(run, "method=finetune", step=2)
    edit_config(folder, lambda config: config["origin"].update(code_dirs=[str(folder)]))
    command(f"resume={folder}")
    assert str(folder) not in sys.path
