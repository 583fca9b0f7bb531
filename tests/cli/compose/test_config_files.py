from pathlib import Path

import pytest
import yaml

import cil_lightning
from tests.support import refusal

BODY = "defaults: [finetune, _self_]\nmethod: {name: mine}\ntrain: {lr: 0.0123}\n"
LINE = "# @package _global_\n"


def write(text):
    Path("mine/method").mkdir(parents=True)
    Path("mine/method/mine.yaml").write_text(text, "utf-8")


@pytest.mark.parametrize("above", ["# My method\n" * 60, "---\n", "\ufeff", "%YAML 1.1\r\n---\r\n\r\n"], ids=len)
def test_the_package_line_may_follow_other_opening_lines(run, capsys, above):
    write(above + LINE + BODY)
    run("--config-dir=mine", "method=mine", "dry_run=true")
    assert "0.0123" in capsys.readouterr().out


def test_so_it_may_from_python():
    write("---\n" + LINE + BODY)
    folder = cil_lightning.run("method=mine", "train.epochs=1", "split.max_tasks=1", config_dir="mine")
    assert yaml.safe_load((folder.path / "config.yaml").read_text())["train"]["lr"] == 0.0123


def test_a_file_without_that_line_is_refused_by_name(run):
    write(BODY)
    assert "mine.yaml sets whole sections" in refusal(run, "--config-dir=mine", "method=mine")
