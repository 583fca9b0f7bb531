"""The documented example, and the built package."""

import re
import shlex
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

from cil_lightning import report
from tests.support import METHODS, ROOT, command, finish, results, start


def test_the_page_on_your_own_method_works_as_written():
    page = (ROOT / "docs/your-own-method.md").read_text()
    for name, content in re.findall(r"`(mine/\S+)`:\n\n```\w+\n(.*?)```", page, re.DOTALL):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content)
    train, resume, tabulate = (shlex.split(line)[3:] for line in re.findall(r"^python -m .*", page, re.MULTILINE))
    command(*train, "train.epochs=2")
    finished = results("runs/anchor")
    assert "train/anchor" in Path("runs/anchor/logs/version_0/metrics.csv").read_text()
    # As if killed just after the last checkpoint. A new process must find the plugin by the stored folder alone.
    file = Path("runs/anchor/results.json")
    file.write_text(file.read_text().replace('"finished"', '"running"'))
    finish(start("cil_lightning", *resume, "trainer.devices=1"))
    assert results("runs/anchor") == finished
    report.main(tabulate)
    assert "| anchor | 1 |" in Path("report/table.md").read_text()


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
    assert str(tmp_path / "site/cil_lightning/conf") in finish(start("cil_lightning", "--info", "searchpath", **site))
    finish(start("cil_lightning", "method=wa", "train.epochs=1", "output_dir=run", **site))
    assert "wa" in finish(start("cil_lightning.report", "run", "--figures=0", **site))
