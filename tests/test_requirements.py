"""The declared ranges leave out the versions that are known to fail."""

import tomllib

import pytest
from packaging.requirements import Requirement

from tests.support import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = [line for extra in PROJECT["optional-dependencies"].values() for line in extra]
DECLARED = [Requirement(line) for line in (f"python{PROJECT['requires-python']}", *PROJECT["dependencies"], *EXTRAS)]


@pytest.mark.parametrize(
    ("name", "admitted", "left_out"),
    [
        ("python", "3.11.4", "3.11.3"),  # Its `unpack_archive` takes no filter.
        ("timm", "1.0.32", "1.0.20"),  # It unpickles files of weights.
        ("lightning-utilities", "0.15.3", "0.11.0"),  # It imports pkg_resources.
        ("scipy", "1.13", "1.12"),  # It does not work with NumPy 2.
        ("sqlalchemy", "1.4.54", "2.1"),  # Optuna 2.10 cannot open a study with it.
        ("torch", "2.11", "2.15"),  # It is untested.
    ],
)
def test_a_range(name, admitted, left_out):
    ranges = [one.specifier for one in DECLARED if one.name == name]
    assert ranges and all(admitted in one and left_out not in one for one in ranges)
