import csv
from pathlib import Path
from unittest.mock import Mock

import pytest

from cil_lightning.cli.commands import report
from cil_lightning.common.errors import UserError
from cil_lightning.learner.learner import Learner
from cil_lightning.reporting.comparison import compare
from cil_lightning.store.results import set_status
from cil_lightning.store.run_folder import RunFolder
from tests.support import refusal

REPLAY = ["+method.plugins.replay={}", "method.without=[new_classes_only]"]
BRIEF = ["train.epochs=1", "split.max_tasks=1"]


def table_of(*folders):
    (table,) = compare(folders).tables
    return table


@pytest.mark.parametrize(
    ("overrides", "label"),
    [
        (["method=ewc", *REPLAY], "ewc with replay without new_classes_only"),
        (["method=lwf", "~method.plugins.distillation"], "lwf without distillation"),
        (["method=ldc", "headline=gaussian"], "ldc headline=gaussian"),
        (["method=replay", "head.kind=cosine"], "replay head.kind=cosine"),
        (["method=ldc", "+classifiers.gaussian={}"], "ldc"),
    ],
)
def test_a_changed_method_says_so_though_it_is_alone(run, overrides, label):
    assert [row.label for row in table_of(run(*overrides, *BRIEF)).rows] == [label]


def test_the_unchanged_method_keeps_its_name_beside_a_changed_one(run):
    table = table_of(run("method=ewc", *BRIEF), run("method=ewc", *REPLAY, "memory.size=12", *BRIEF))
    assert sorted(row.label for row in table.rows) == ["ewc", "ewc with replay without new_classes_only memory.size=12"]


def test_an_overridden_setting_is_in_the_label_or_else_in_a_note(run):
    changed = run("method=ewc", "method.plugins.fisher_penalty.weight=0", *BRIEF)
    note = "ewc was run with fisher_penalty.weight=0."
    assert note in table_of(changed).notes
    both = table_of(changed, run("method=ewc", *BRIEF))
    assert "ewc fisher_penalty.weight=0" in [row.label for row in both.rows]
    assert not any("was run with" in one for one in both.notes)


def test_the_unchanged_method_keeps_its_name_beside_one_with_other_classifiers(run):
    changes = [[], ["+classifiers.gaussian={}"], ["classifiers.head={}"]]
    table = table_of(*(run("method=sdc", *change, *BRIEF) for change in changes))
    assert sorted(row.label for row in table.rows) == ["sdc", "sdc with gaussian", "sdc with head"]


def test_one_methods_overridden_plugin_renames_no_other_method(run):
    changed = run("method=wa", "method.plugins.distillation.adaptive=true", *BRIEF)
    table = table_of(changed, run("method=lwf", *BRIEF))
    assert sorted(row.label for row in table.rows) == ["lwf", "wa distillation.adaptive=true"]


def test_every_table_says_which_seeds_failed_and_what_was_changed(run, monkeypatch):
    changed = ("method=ewc", "method.plugins.fisher_penalty.weight=0", *BRIEF)
    folders = [run(*changed), run(*changed), run("method=ewc", "seed=5", *BRIEF)]
    for folder in folders[1:]:  # One that was made good, and one of another setting.
        set_status(RunFolder(folder), "failed", "The disk is full.")
    monkeypatch.setattr(Learner, "end_task", Mock(side_effect=UserError("Diverged.")))
    refusal(run, *changed, "seed=3")
    report.main([*map(str, folders), str(run.last), "--figures=0", "--row=ewc=EWC"])
    failed = "EWC failed from seed 3, which its figures leave out"
    assert all(failed in Path("report", name).read_text() for name in ("table.tex", "table.md", "paper.tex"))
    (row,) = csv.DictReader(Path("report/table.csv").read_text().splitlines())
    assert (row["n"], row["notes"]) == ("1", f"EWC was run with fisher_penalty.weight=0. {failed}.")


def test_the_full_method_in_an_ablation_sweep_has_no_remark(run):
    assert table_of(run("method=lwf", "method.without=[]", *BRIEF)).rows[0].remarks == []
