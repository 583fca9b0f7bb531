"""What is said beside a published figure, and the records of our own full runs."""

import json
from contextlib import nullcontext
from pathlib import Path

import pytest
import yaml

from benchmarks import harness, record
from benchmarks.overhead import write_digits
from cil_lightning.cli.commands import report
from cil_lightning.common.errors import UserError
from cil_lightning.data.readers.published.sizes import SIZES
from cil_lightning.store.run_folder import RunFolder
from docs.generate.protocols_page import protocols_page
from tests.support import ROOT, command, results

PRESET = {
    "defaults": [{"override /method": "finetune"}],
    "split": {"max_tasks": 2},
    "train": {"epochs": 1},
    "preset": {
        "source": "A paper",
        "differences": ["Its crops differ."],
        "published": {"finetune": {"average": 63.17, "differences": ["So does its loss."]}},
    },
}


def test_a_run_and_its_report_say_where_the_preset_differs(capsys):
    Path("mine/experiment").mkdir(parents=True)
    Path("mine/experiment/own.yaml").write_text(f"# @package _global_\n{yaml.safe_dump(PRESET)}")
    command("--config-dir", "mine", "experiment=own", "output_dir=run")
    ours = results("run")["classifiers"]["head"]["average_accuracy"]
    said = "Its crops differ. So does its loss."
    assert f"\nAverage accuracy {ours:.2f}; published 63.17 (A paper). {said}" in capsys.readouterr().out
    report.main(["run", "--figures=0"])
    assert all(said in Path("report", name).read_text() for name in ("table.md", "table.csv", "index.html"))


@pytest.mark.parametrize("published", [(40, 20), (41, 20), (40, 19)])
def test_a_copy_of_the_data_with_other_images_departs_from_the_preset(published, tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(SIZES, "mnist", published)
    write_digits(tmp_path / "digits", 40, 20)
    command("experiment=seq_mnist", "method=finetune", "dataset.root=digits", "output_dir=run")
    change = f"the number of images (40 + 20 in place of {published[0]} + {published[1]})"
    departs = published != (40, 20)
    assert (f"This run changed {change}." in capsys.readouterr().out) == departs
    assert RunFolder(Path("run")).read_settings().origin.departures == [change] * departs
    with pytest.raises(UserError, match="the number of images") if departs else nullcontext():
        record.record(RunFolder(Path("run")))


def test_only_a_run_of_its_preset_is_recorded_and_it_then_stands_beside_the_figure(run, monkeypatch, tmp_path):
    folder = RunFolder(run("experiment=survey_cifar100", "method=replay"))
    with pytest.raises(UserError, match=r"train\.epochs \(2 there, 70 here\)"):
        record.record(folder)
    monkeypatch.setattr(harness, "settings_of", lambda *_: folder.read_settings())
    monkeypatch.setattr(record, "RECORDED", tmp_path / "recorded")
    monkeypatch.setattr("sys.argv", ["record", str(folder.path)])
    record.main()
    kept = json.loads(Path("recorded/survey_cifar100.replay.json").read_text())
    assert kept["accuracy"] == pytest.approx(results(folder.path)["classifiers"]["head"]["accuracy"], abs=0.006)
    done, waiting = protocols_page(ROOT / "conf", Path("recorded")).split("## Not run")
    assert f"| replay | {kept['last_accuracy']:.2f} | {kept['average_accuracy']:.2f} | 41.01 | 59.31 |" in done
    assert "| missed |" in done.split("## Single runs")[1] and f"```sh\n{kept['command']}\n```" in done
    assert "| replay |" not in waiting and "| `survey_cifar100` | icarl | 49.52 |" in waiting
