"""The study of our online method, on made-up images."""

import json
from unittest import mock

import pytest

from benchmarks import harness
from benchmarks.online import __main__ as command
from benchmarks.online.variants import PRESET, Variant
from cil_lightning.common.errors import UserError
from cil_lightning.data.readers.published.sizes import SIZES


def test_every_variant_has_settings_of_its_own():
    found = [
        harness.settings_of(f"experiment={PRESET}", f"method={one.method}", *one.changes) for one in command.VARIANTS
    ]
    assert len({json.dumps(one.plain()) for one in found}) == len({one.name for one in command.VARIANTS}) == len(found)


def test_a_filter_takes_wildcards_and_must_match():
    assert [one.name for one in command.chosen(["scr", "*adamw"])] == ["small_adamw", "scr"]
    with pytest.raises(UserError, match="No run matches large"):
        command.chosen(["small", "large"])


@pytest.mark.slow
@mock.patch.dict(SIZES, cifar100=(60, 20))
def test_it_stores_and_plots_a_runs_figures_and_refuses_a_departure(tmp_path):
    written = harness.write_parquet(tmp_path / "data", [3] * 20, [1] * 20)
    data = [one for one in written if one.startswith(("dataset.", "cache_dir"))]
    tiny = Variant("rotated_replay", "Tiny", ("dataset.image_size=8", "backbone.widths=[4,4]", "dataset.augment.pad=1"))
    with mock.patch.object(command, "VARIANTS", [tiny]):
        command.study([], data, tmp_path / "runs", tmp_path / "figures")
        with pytest.raises(UserError, match=r"train\.lr"):
            command.study([], [*data, "train.lr=0.1"], tmp_path / "other", tmp_path / "figures")
    results = json.loads((tmp_path / "runs/rotated_replay/seed1/results.json").read_text())
    (stored,) = tiny.stored(tmp_path / "figures")
    assert stored["last_accuracy"] == pytest.approx(results["classifiers"]["turned_head"]["last_accuracy"])
    assert stored["training_flops"] > max(results["training_flops"]) and (tmp_path / "figures/online.png").exists()
