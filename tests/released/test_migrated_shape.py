"""A migration gives today's full shape, so no default of today's can reach a stored run."""

import tarfile
from pathlib import Path

import pytest
from pydantic import BaseModel

from cil_lightning.learner.build import with_default_options
from cil_lightning.store.run_folder import RunFolder


def defaulted(value, path=""):
    """The keys whose values came from the schema's defaults, and not from the file."""
    if isinstance(value, BaseModel):
        for name in type(value).model_fields:
            yield from (
                defaulted(getattr(value, name), f"{path}{name}.") if name in value.model_fields_set else [path + name]
            )
    elif isinstance(value, list):
        for item in value:
            yield from defaulted(item, path)


def assert_whole(folder):
    settings = RunFolder(folder).read_settings()
    assert not [*defaulted(settings)], folder
    assert with_default_options(settings) == settings, folder


@pytest.mark.parametrize("release", ["b3fd046", "0dda5e5"])
def test_a_released_run_takes_no_default_of_the_schema_or_of_a_part(release, monkeypatch):
    with tarfile.open(Path(__file__).with_name(f"{release}.tar.xz")) as archive:
        archive.extractall(members=[one for one in archive if not one.name.endswith(".png")], filter="data")
    monkeypatch.syspath_prepend("mine")
    folders = [file.parent for file in Path().glob("*/*/config.yaml") if file.parent.name != "anchor"]
    assert len(folders) > 10
    for folder in folders:
        assert_whole(folder)


@pytest.mark.parametrize("method", ["fcs", "frozen", "podnet"])
def test_nor_does_a_new_run(run, method):
    assert_whole(run(f"method={method}", "split.max_tasks=1", "train.epochs=1"))
