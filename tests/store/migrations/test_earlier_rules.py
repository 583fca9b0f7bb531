"""Runs whose config.yaml has format 1 go on by its rules for data. tests/released has whole folders."""

import shutil

import pytest
import yaml

from cil_lightning.plugins.rebalancing.weight_aligning import WeightAligning
from tests.support import assert_same_run, command, make_dataset, probe, results, stopped

AS_RELEASED = ("+dataset.layout_version=1", "dataset.grey_range=full", "method=wa", probe("Stop"))


def downgrade(folder):
    config = yaml.safe_load((folder / "config.yaml").read_text()) | {"format_version": 1}
    for key in ("grey_range", "layout", "skip_unplaced", "layout_version"):
        del config["dataset"][key]
    (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    return folder


def test_one_goes_on_with_the_images_and_the_class_order_that_it_began_with(run, tmp_path, monkeypatch):
    run.data = shutil.copytree(run.data, tmp_path / "data")
    for folder in list(run.data.glob("*/class*")):
        folder.rename(folder.with_name(str(int(folder.name[-1]) + 7)))
    (run.data / "test").rename(run.data / "eval")
    shutil.copy(run.data / "train/7/000.png", run.data / "cover.png")
    unbroken = run(*AS_RELEASED)
    monkeypatch.setenv("STOP_AT_STEP", "8")
    with pytest.raises(SystemExit):
        run(*AS_RELEASED)
    command(f"resume={downgrade(run.last)}", "trust_code=true")
    assert_same_run(run.last, unbroken)
    ended = results(run.last)
    assert (ended["class_names"], ended["test_counts"]) == (["10", "11", "12", "7", "8", "9"], [5, 4, 3])
    assert [found["kind"] for found in ended["warnings"] if found["task"] is None] == ["misread_data"]


def test_the_extension_of_one_finds_its_images_by_the_present_rules(run, tmp_path):
    old = downgrade(run(*AS_RELEASED))
    data = make_dataset(tmp_path / "new", [4], [2], first=6)
    (data / "test").rename(data / "eval")
    command(f"extend={old}", f"dataset.root={data}", "trust_code=true", "output_dir=more")
    assert results("more")["test_counts"] == [8, 3, 1, 2]


def test_a_run_that_has_begun_gains_no_classifier(run, monkeypatch):
    """Format 2's aligning in place was no correction, so its runs of memo were not scored without it."""
    with monkeypatch.context() as earlier:
        earlier.setattr(WeightAligning, "supplies", ())
        folder = stopped(run, "method=memo")
    command(f"resume={folder}")
    assert results(folder)["status"] == "finished" and set(results(folder)["classifiers"]) == {"head", "nearest_mean"}
