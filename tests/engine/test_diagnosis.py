from unittest import mock

import pytest
import torch
from PIL import Image

import cil_lightning
from cil_lightning.engine.scoring import diagnosis
from tests.support import Runner, command, make_dataset, probe, results
from tests.tiers import thorough

pytestmark = pytest.mark.slow

LEARNS = ("split.base=2", "split.increment=2", "train.epochs=8")
RETURNING = "+split._target_=tests.scenarios.own_splits.Returning"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return make_dataset(tmp_path_factory.mktemp("plenty"), train=[24] * 6, test=[20] * 6)


@pytest.fixture
def run(data, tmp_path):
    return Runner(data, tmp_path)


def kinds(folder):
    return [(warning["task"], warning["kind"]) for warning in results(folder)["warnings"]]


@pytest.mark.parametrize("overrides", [["method=wa"], ["method=finetune"], ["method=finetune", "split.increment=1"]])
def test_healthy_runs_and_plain_forgetting_get_no_warning(run, capsys, overrides):
    assert results(run(*LEARNS, *overrides))["warnings"] == []
    assert "Warning" not in "".join(capsys.readouterr())


@pytest.mark.parametrize("devices", [1, thorough(2)])
def test_dead_features_are_announced_once_with_their_cause(run, capfd, devices):
    options = ("method=fecam", probe("Spoil", kind="dead"), "trainer.gradient_clip_val=1", f"trainer.devices={devices}")
    folder = run(*LEARNS, *options, "backbone=lenet")
    assert kinds(folder) == [(task, kind) for task in (1, 2, 3) for kind in ("dead_features", "chance_accuracy")]
    advice = "SGD at a rate of 0.1 is too fast for backbone=lenet. Try train.lr=0.01."
    assert all(warning["message"].endswith(advice) for warning in results(folder)["warnings"])
    printed = capfd.readouterr()
    assert printed.err.count("Warning, task 1: The features are dead") == 1 and "task 2:" not in printed.err
    assert "Warning, task 1 (and 2, 3): Accuracy is at chance" in printed.out


def test_a_rate_too_slow_to_learn_is_named(run):
    warning, *_ = results(run("method=finetune", "split.base=6", "train.lr=1e-9"))["warnings"]
    assert warning["message"].endswith("a rate of 1e-09 is too slow. Try train.lr=0.001.")


def test_exploding_features_point_to_the_temperature(run):
    (warning,) = results(run(*LEARNS, "method=pass", "adapt=false", "split.max_tasks=1", probe("Spoil", kind="huge")))[
        "warnings"
    ]
    assert warning["kind"] == "exploding_features" and "Try head.temperature=1" in warning["message"]


def test_new_classes_that_are_never_predicted_are_named(run):
    folder = run(*LEARNS, "method=post_scaling", probe("Spoil", kind="rigid"))
    assert kinds(folder) == [(2, "new_classes_not_predicted"), (3, "new_classes_not_predicted")]
    message = results(folder)["warnings"][0]["message"]
    assert "class2, class3" in message and "method.plugins.distillation.weight" in message


def test_warnings_survive_a_resume(run, monkeypatch):
    options = (*LEARNS, "method=finetune", probe("Spoil", kind="dead"), probe("Stop"))
    unbroken = kinds(run(*options))
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setenv("STOP_AT_STEP", "40")
        run(*options)
    command(f"resume={run.last}", "trust_code=true")
    assert kinds(run.last) == unbroken != []


def test_a_run_that_trains_nothing_is_not_told_to_train_more(run):
    weights = cil_lightning.load(run("method=frozen", "split.max_tasks=1")).network.backbones[0].state_dict()
    torch.save({key: torch.zeros_like(one) for key, one in weights.items()}, "zeros.pt")
    warnings = results(run("method=frozen", "backbone.weights=zeros.pt"))["warnings"]
    assert "chance_accuracy" in {warning["kind"] for warning in warnings}
    assert all("another backbone" in one["message"] and "train." not in one["message"] for one in warnings)


@pytest.mark.parametrize(("kind", "warned"), [("rigid", []), ("mute", [(2, "new_classes_not_predicted")])])
def test_in_a_single_pass_new_classes_may_lag_if_they_are_told_apart(tmp_path, kind, warned):
    run = Runner(make_dataset(tmp_path / "stream", train=[100] * 4, test=[20] * 4), tmp_path)
    stream = ("scenario=online", "train.epochs=1", "train.batch_size=4", "split.base=2", "dataset.augment.pad=0")
    assert kinds(run(*stream, "method=replay", probe("Spoil", kind=kind))) == warned


@pytest.mark.parametrize(("scenario", "warned"), [("online", []), ("class", [(1, "new_classes_not_predicted")])])
def test_so_may_one_class_of_the_first_task(tmp_path, scenario, warned):
    run = Runner(make_dataset(tmp_path / "stream", train=[100] * 4, test=[20] * 4), tmp_path)
    stream = (f"scenario={scenario}", "train.epochs=1", "train.batch_size=4", "split.base=4", "dataset.augment.pad=0")
    assert kinds(run(*stream, "method=replay", probe("Spoil", kind="shy"))) == warned


def test_forgetting_all_but_the_latest_pair_of_returning_classes_is_not_chance():
    confusion, learner = torch.zeros(9, 9), mock.Mock(revisits=[[3, 4]], old_classes=9, classes=9)
    scores = {"accuracy_matrix": [[None]]}
    confusion[:, 3] = 100
    assert not diagnosis._has_learned_its_own(learner, scores, confusion)
    confusion[:, 3:5] = torch.tensor([55.0, 45.0])
    confusion[4, 3:5] = torch.tensor([40.0, 60.0])
    assert diagnosis._has_learned_its_own(learner, scores, confusion)


@pytest.mark.parametrize(("rate", "warned"), [(0.01, False), (1e-9, True)])
def test_a_stream_that_is_unlike_its_test_images_is_at_chance_only_if_it_is_not_learned(tmp_path, rate, warned):
    data = make_dataset(tmp_path / "stream", train=[100] * 3, test=[20] * 3)
    first, *others = sorted((data / "test").iterdir())
    for other in others:  # All classes' test images look alike.
        for number, file in enumerate(sorted(other.iterdir())):
            Image.open(sorted(first.iterdir())[number]).rotate(10 * (1 + others.index(other))).save(file)
    stream = ("scenario=online", "train.epochs=1", "train.batch_size=4", "dataset.augment.pad=0", f"train.lr={rate}")
    folder = Runner(data, tmp_path)(*stream, "method=finetune", "backbone=mlp", RETURNING)
    assert ((2, "chance_accuracy") in kinds(folder)) == warned
