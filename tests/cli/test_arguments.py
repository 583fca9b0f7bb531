import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser

from cil_lightning.cli.arguments import prepare

NOT_TEXT_TO_HYDRA = ["007", "1e3", "1_000", "true", "inf"]
SPECIAL = ["-", ".", "my photos (2)", "it's é", "a=b,c", "photos\\", "a\\'b"]


@pytest.mark.parametrize("path", ["photos", "../a-b/c_1", *NOT_TEXT_TO_HYDRA, *SPECIAL])
def test_a_path_reaches_hydra_as_the_text_that_was_typed(path):
    (parsed,) = OverridesParser.create().parse_overrides(prepare([f"dataset.root={path}"]))
    value = parsed.value()
    assert getattr(value, "text", value) == path


def test_an_ordinary_path_is_left_unquoted():
    assert prepare(["dataset.root=../data/cifar-100"]) == ["dataset.root=../data/cifar-100"]
