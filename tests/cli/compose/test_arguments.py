from pathlib import Path

import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser

from cil_lightning.cli.compose.arguments import prepare

NOT_TEXT_TO_HYDRA = ["007", "1e3", "1_000", "true", "inf"]
SPECIAL = ["-", ".", "my photos (2)", "it's é", "a=b,c", "photos\\", "a\\'b"]


@pytest.mark.parametrize("path", ["photos", "../a-b/c_1", *NOT_TEXT_TO_HYDRA, *SPECIAL])
def test_a_path_reaches_hydra_as_the_text_that_was_typed(path):
    (parsed,) = OverridesParser.create().parse_overrides(prepare([f"dataset.root={path}"]))
    value = parsed.value()
    assert getattr(value, "text", value) == path


def test_an_ordinary_path_is_left_unquoted():
    assert prepare(["dataset.root=../data/cifar-100"]) == ["dataset.root=../data/cifar-100"]


def read(*arguments):
    (parsed,) = OverridesParser.create().parse_overrides(prepare(list(arguments))[len(arguments) - 1 :])
    values = parsed.sweep_iterator() if parsed.is_sweep_override() else [parsed.value()]
    return [getattr(value, "text", value) for value in values]


@pytest.mark.parametrize("key", ["backbone.weights", "++dataset.root", "+method.plugins.mine.file"])
@pytest.mark.parametrize("path", ["epoch=9-step=100.ckpt", "a,b.pt", "[old] best (1).pt", "é.pt"])
def test_a_file_that_exists_is_a_path_in_any_key(key, path):
    Path(path).touch()
    assert read(f"{key}={path}") == read("-m", f"{key}={path}") == [path]


def test_paths_that_do_not_exist_yet_and_sweeps_over_paths():
    assert read("+loggers.mine.save_dir=logs/lr=0.1 (2)") == ["logs/lr=0.1 (2)"]
    assert read("-m", "backbone.weights=a/epoch=1.ckpt,a/epoch=2.ckpt") == ["a/epoch=1.ckpt", "a/epoch=2.ckpt"]


@pytest.mark.parametrize("value", ["1", "[1,2]", "[a/b=1,c]", "range(1,", "1,2"])
def test_other_values_reach_hydra_as_typed(value):
    Path("1").mkdir()
    assert prepare([f"seed={value}"]) == [f"seed={value}"]
