import gc
import os

# Set before torch is imported, and inherited by every process that a test starts.
os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1", CUDA_VISIBLE_DEVICES="", WANDB_ERROR_REPORTING="false")
os.environ.update(HF_HUB_OFFLINE="1")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

import pytest
from hypothesis import HealthCheck, settings

from cil_lightning import Plugin
from tests import probes
from tests.support import Runner, make_dataset, probe

# The same examples in every run, and no clock.
settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(autouse=True)
def _private_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _frozen_heap():
    """A run collects garbage after each task, and would otherwise search all that earlier tests have imported."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def shapes(tmp_path_factory):
    """Six classes of unequal size, in train/ and test/."""
    return make_dataset(tmp_path_factory.mktemp("shapes"), train=[12, 9, 14, 7, 11, 10], test=[3, 1, 4, 2, 1, 1])


@pytest.fixture
def run(shapes, tmp_path):
    return Runner(shapes, tmp_path)


@pytest.fixture
def empty_hub(monkeypatch, tmp_path):
    """Every model on the Hub is the default one of its family, without weights."""

    def model_file(name, file, revision):
        (tmp_path / file).write_text(f'{{"model_type": "{"siglip" if "siglip" in name else "clip"}"}}')
        return tmp_path / file

    monkeypatch.setattr("cil_lightning.nets.backbones.hub.model_file", model_file)


@pytest.fixture
def undrawn(monkeypatch):
    """Spares `evaluate` its figures."""
    monkeypatch.setattr("cil_lightning.upkeep.evaluation_files.save", lambda *_: b"")


@pytest.fixture
def scripted(monkeypatch):
    """The override that adds a plugin with the given members. Its hooks take the plugin first."""

    def override(name="Scripted", **members):
        monkeypatch.setattr(probes, name, type(name, (Plugin,), members), raising=False)
        return probe(name)

    return override
