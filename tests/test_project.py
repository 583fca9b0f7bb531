"""The built package, and the scripts beside it."""

import importlib
import pkgutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from tests.processes import finish, start_fresh
from tests.support import METHODS, ROOT

pytestmark = pytest.mark.slow


def test_a_wheel_built_from_the_source_archive_runs_outside_the_checkout(tmp_path):
    def build(target, source):
        subprocess.run(
            [sys.executable, "-m", "hatchling", "build", "-t", target, "-d", tmp_path], cwd=source, check=True
        )

    build("sdist", ROOT)
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as archive:
        archive.extractall("source", filter="data")
    build("wheel", next(Path("source").iterdir()))
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall("site")
    assert sorted(file.stem for file in Path("site/cil_lightning/conf/method").iterdir()) == METHODS
    site = {"PYTHONPATH": str(tmp_path / "site")}
    assert str(tmp_path / "site/cil_lightning/conf") in finish(
        start_fresh("cil_lightning", "--info", "searchpath", **site)
    )
    finish(start_fresh("cil_lightning", "method=wa", "train.epochs=1", "output_dir=run", **site))
    assert Path("site/cil_lightning/store/migrations/v2_parts.yaml").exists()
    assert "wa" in finish(start_fresh("cil_lightning.report", "run", "--figures=0", **site))


def test_every_benchmark_can_be_imported():
    """Those that end in _side run in a peer's environment."""
    names = [one.name for one in pkgutil.walk_packages([str(ROOT / "benchmarks")], "benchmarks.")]
    assert len([importlib.import_module(name) for name in names if not name.endswith("_side")]) > 10
