"""The verdicts of `make reproduce`, and its runs on a made-up table."""

import json
from unittest import mock

import pytest

from benchmarks.overhead import write_digits
from benchmarks.reproduce import __main__ as command
from benchmarks.reproduce.tables import Cell, Row, rows, stored
from cil_lightning.common.errors import UserError
from cil_lightning.data.readers.published.sizes import SIZES
from tests.support import stopping_at


def test_the_tables_have_seventy_cells_and_their_seeds():
    every = {(row.preset, row.method): row for row in rows()}
    assert sum(figure != "anytime" for row in every.values() for figure in row.figures) == 70
    seeds = {("seq_mnist", "er"): 10, ("rot_mnist", "gem"): 3, ("online_cifar100", "mir"): 1}
    seeds |= {("split_mnist_task", "finetune"): 10, ("split_mnist_task", "lwf"): 3, ("split_mnist_domain", "lwf"): 10}
    assert {key: len(every[key].seeds) for key in seeds} == seeds


@pytest.mark.parametrize(
    ("values", "error", "agrees"),
    [
        ([50.9], 0, True),
        ([48.9], 0, False),
        ([56.9, 62.9], 4, True),  # The errors are 3 and 4, so 10 points are allowed.
        ([57.1, 63.1], 4, False),
    ],
)
def test_a_figure_agrees_within_a_point_or_two_errors_of_the_difference(values, error, agrees):
    assert Cell("last", 50, error, values).agrees == agrees


@mock.patch.dict(SIZES, mnist=(100, 50))
def test_a_diverged_seed_is_shown_and_makes_a_miss_and_the_other_seeds_go_on(tmp_path):
    write_digits(tmp_path / "digits", 100, 50)
    train, row = command.harness.train, Row("seq_mnist", "er", {"task_mean": 50, "error": 100})

    def diverging(folder, *overrides):
        return train(folder, *overrides, *["train.lr=1e30"] * ("seed=1" in overrides))

    with mock.patch.object(Row, "seeds", range(1, 3)), mock.patch.object(command.harness, "train", diverging):
        measured = command.measure(row, tmp_path, [f"dataset.root={tmp_path}/digits"])
    assert row.lines(measured)[0][3::2] == [f"{measured['task_mean'][0]:.2f}, without 1 that diverged", "missed"]
    assert row.lines(measured | {"diverged": 0})[0][-1] == "reproduced"


def test_every_stored_row_has_all_its_seeds():
    counts = {
        (len(measured[figure]) + measured.get("diverged", 0), len(row.seeds))
        for row in rows()
        if (measured := stored(row.preset).get(row.method))
        for figure in row.figures
    }
    assert counts and all(found == wanted for found, wanted in counts)


def test_a_filter_takes_wildcards_and_must_match():
    assert [row.preset[12:] for row in command.chosen_rows(["split_*:lwf"])] == ["class", "task", "domain"]
    with pytest.raises(UserError, match=r"No row matches seq_mnist:lwf\. Its methods are .*derpp"):
        command.chosen_rows(["seq_mnist", "seq_mnist:lwf"])
    with pytest.raises(UserError, match="The tables are mnist_360"):
        command.chosen_rows(["mnist:er"])


@pytest.mark.parametrize(
    "key",
    ["method=finetune", "experiment=mnist_360", "seed=1", "trainer.precision=64", "memory.size=200", "trian.lr=3"],
)
def test_a_key_that_changes_the_runs_is_refused_before_any_begins(tmp_path, key):
    with pytest.raises(UserError, match=f"does not take {key.partition('=')[0]}\\."):
        command.reproduce(["seq_mnist:er"], [f"dataset.root={tmp_path}", "speed.threads=1", key], tmp_path, keep=False)
    assert not any(tmp_path.iterdir())


@pytest.mark.slow
@mock.patch.dict(SIZES, mnist=(400, 100))
def test_it_resumes_a_stopped_run_keeps_a_finished_one_and_refuses_a_departure(tmp_path, capsys):
    write_digits(tmp_path / "digits", 400, 100)
    data, folder = [f"dataset.root={tmp_path}/digits"], tmp_path / "runs/seq_mnist/er/seed1"

    def reproduce():
        with mock.patch.object(Row, "seeds", range(1, 2)):
            command.reproduce(["seq_mnist:er"], data, tmp_path / "runs", keep=False)
        return capsys.readouterr().out

    with stopping_at(12), pytest.raises(SystemExit, match="143"):
        reproduce()
    printed, written = reproduce(), (folder / "model.pt").stat().st_mtime_ns
    ours = json.loads((folder / "results.json").read_text())["classifiers"]["head"]["task_mean_accuracy"][-1]
    assert f"{ours:.2f}" in printed and "86.12" in printed and "Reproduced: 0 of 2" in printed
    assert reproduce() == printed and (folder / "model.pt").stat().st_mtime_ns == written
    with pytest.raises(SystemExit, match=r"changes seed"):
        command.harness.finish(folder, "experiment=seq_mnist", "method=er", "seed=2")
    with pytest.raises(UserError, match=r"not a run of today's seq_mnist: .*train\.lr"):
        command.finished_run(Row("seq_mnist", "er", {}), 1, tmp_path / "other", [*data, "train.lr=0.01"])
