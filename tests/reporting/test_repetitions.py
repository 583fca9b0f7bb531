"""Real runs share a row only if they differ in nothing but the seed or the order of the same classes."""

import importlib
import json
import shutil
import sys

import pytest

from cil_lightning.learner import source_code
from cil_lightning.reporting.comparison import compare
from tests.support import command, make_dataset, results

QUICK = ("method=finetune", "train.epochs=1")
PLUGIN = """
from cil_lightning import Plugin
from my_helper import FACTOR

class Mine(Plugin):
    def loss(self, step):
        return {"mine": FACTOR * step.mean(step.features.sum(1))}
"""


def rows(*folders):
    (table,) = compare(folders).tables
    return {row.label: len(row.runs) for row in table.rows}


def edit_provenance(folder, change):
    provenance = json.loads((folder / "provenance.json").read_text())
    change(provenance)
    provenance["format_version"] = 1
    (folder / "provenance.json").write_text(json.dumps(provenance))
    return folder


def test_other_classes_make_another_row(run):
    folders = [run(*QUICK, "split.base=2", f"split.order={order}") for order in ("[0,1,2]", "[2,0,1]", "[3,4,5]")]
    assert rows(*folders) == {"finetune classes=class0,class1,class2": 2, "finetune classes=class3,class4,class5": 1}


def test_rows_follow_the_devices_that_were_really_used(run):
    folders = [run(*QUICK, "trainer.devices=auto", f"seed={seed}") for seed in range(3)]
    edit_provenance(folders[1], lambda record: record["hardware"].update(processes=4))
    edit_provenance(
        folders[2], lambda record: record["resumed"].append(record | {"hardware": {"processes": 2}, "resumed": []})
    )
    expected = {
        "finetune trainer.devices=1": 2,
        "finetune trainer.devices=4": 1,
        "finetune trainer.devices=1 then 2": 1,
    }
    assert rows(*folders, run(*QUICK, "seed=3")) == expected


def test_a_run_that_recorded_less_joins_its_repetitions(run):
    early, late = (run("method=wa", "train.epochs=1", "trainer.precision=auto", f"seed={seed}") for seed in (0, 1))
    edit_provenance(early, lambda record: [record.pop(key) for key in ("precision", "plugin_code")])
    assert rows(early, late, run("method=wa", "train.epochs=1", "trainer.precision=auto")) == {"wa": 2}


def test_extensions_are_told_apart_by_their_parents(run, tmp_path):
    data, extensions = make_dataset(tmp_path / "new", [4], [1], first=6), []
    for number, option in enumerate(["seed=0", "seed=1", "train.lr=0.002"]):
        parent = run(*QUICK, "adapt=false", option)
        extensions.append(tmp_path / f"more{number}")
        command(f"extend={parent}", f"dataset.root={data}", "train.lr=0.001", f"output_dir={extensions[-1]}")
        shutil.rmtree(parent)
    assert rows(*extensions) == {"finetune parent.train.lr=0.001": 2, "finetune parent.train.lr=0.002": 1}
    early = [edit_provenance(folder, lambda record: record.pop("parent")) for folder in extensions[:2]]
    assert len(max(rows(*extensions), key=len)) < len(str(tmp_path)) + 32
    assert rows(*early) == {f"finetune parent.folder={tmp_path}/run1": 1, f"finetune parent.folder={tmp_path}/run2": 1}


def test_a_change_to_a_plugins_code_makes_another_row_but_a_comment_does_not(run, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    folders = []
    for seed, (plugin, factor) in enumerate(
        [(PLUGIN, 0), (f"{PLUGIN}# A remark.", 0), (PLUGIN, 1e-6), (PLUGIN.replace("sum", "mean"), 0)]
    ):
        (tmp_path / "my_plugin.py").write_text(plugin)
        (tmp_path / "my_helper.py").write_text(f"FACTOR = {factor}")
        folders.append(run(*QUICK, "+method.plugins.mine={_target_:my_plugin.Mine}", f"seed={seed}"))
        del sys.modules["my_plugin"], sys.modules["my_helper"]
    found = rows(*folders)
    assert sorted(found.values()) == [1, 1, 2]
    assert all(label.startswith("finetune with mine mine.(code)=") for label in found)


@pytest.mark.parametrize(("method", "statistics"), [("wa", 0), ("icarl", 6 * 1024 * 4)])
def test_stored_counts_only_what_the_method_needs(run, method, statistics):
    folder = run(f"method={method}", "train.epochs=1")
    assert "nearest_mean" in results(folder)["classifiers"]
    assert results(folder)["stored"]["bytes"] == 18 * 8 * 8 * 3 + statistics


def test_a_built_in_plugin_keeps_its_row_when_it_moves_but_not_when_a_user_edits_it(run, monkeypatch):
    first = run("method=replay", "train.epochs=1")
    monkeypatch.setattr(source_code, "code_of", lambda kind: "changed")
    edited = run("method=replay", "train.epochs=1", "seed=1")
    # A release that changes the file but not its results records the new digest under the same revision.
    monkeypatch.setitem(source_code._revisions()["replay"], "digest", "changed")
    moved = run("method=replay", "train.epochs=1", "seed=2")
    assert rows(first, edited, moved) == {"replay replay.(code)=revision 1": 2, "replay replay.(code)=changed": 1}


def test_joint_training_is_known_by_what_it_reads(run):
    renamed = run(*QUICK, "+method.plugins.joint={}")
    emptied = run("method=joint", "method.without=[joint]", "train.epochs=1")
    (table,) = compare([renamed, emptied]).tables
    assert {row.label.split()[0]: row.trains_jointly for row in table.rows} == {"finetune": True, "joint": False}


def test_a_file_that_a_function_imports_counts_before_and_after_that_import(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "late").mkdir()
    (tmp_path / "late/helper.py").write_text("FACTOR = 1")
    (tmp_path / "lazy_plugin.py").write_text("def factor():\n    from late.helper import FACTOR\n    return FACTOR")
    plugin, digest = importlib.import_module("lazy_plugin"), source_code.code_digest.__wrapped__
    before = digest(plugin)
    assert plugin.factor() == 1 and digest(plugin) == before
    del sys.modules["late.helper"], sys.modules["late"], sys.modules["lazy_plugin"]
    (tmp_path / "late/helper.py").write_text("FACTOR = 2")
    assert digest(plugin) != before
