"""docs/reference is what `make docs` writes, and that refuses what is undocumented."""

import json
import shutil

import pytest

from docs.generate import ROOT, pages
from docs.generate.keys_page import keys_page
from docs.generate.markup import table, text
from docs.generate.method_files import read_methods
from docs.generate.methods_page import methods_page


@pytest.fixture
def conf(tmp_path):
    return shutil.copytree(ROOT / "conf", tmp_path / "conf")


def test_the_committed_pages_are_current():
    stale = [file.name for file, content in pages().items() if file.read_text(encoding="utf-8") != content]
    assert not stale, "Run `make docs`. If a plugin's results have changed, also raise its number in revisions.json."


def test_a_new_method_has_only_the_evidence_that_is_recorded(conf, tmp_path):
    about = {"name": "Mine", "family": "ours", "idea": "It learns.", "paper": "A: B", "stores": "nothing"}
    (conf / "method/mine.yaml").write_text(json.dumps({"about": about, "method": {"name": "mine"}}))
    methods = read_methods(conf)
    test_data = shutil.copytree(ROOT / "tests/plugins", tmp_path / "data")
    row = "| [`mine`](#mine) | ours | nothing | {} | – | – | {} |"
    assert row.format("–", "no figure") in methods_page(methods, conf, test_data)
    (test_data / "reference_steps.json").write_text(json.dumps({"mine": {"source": "elsewhere"}}))
    (conf / "experiment/mine.yaml").write_text("preset: {source: a paper, published: {mine: {last: 50}}}")
    assert row.format("steps", "not run") in methods_page(methods, conf, test_data)


@pytest.mark.parametrize(
    ("file", "added", "key"),
    [
        ("config.yaml", "section:\n  inner:\n    bare: '#1'", "section.inner.bare"),
        ("trainer/default.yaml", "bare: 1", "trainer.bare"),
        ("logger/csv.yaml", "bare: []", "logger.bare"),
    ],
)
def test_a_key_needs_a_comment(conf, file, added, key):
    source = f"{(conf / file).read_text(encoding='utf-8')}{added}"
    (conf / file).write_text(source, encoding="utf-8")
    with pytest.raises(ValueError, match=f"key {key} .* has no comment"):
        keys_page(conf)
    (conf / file).write_text(f"{source}  # its meaning", encoding="utf-8")
    assert f"| `{key}` | `{added.rpartition(' ')[2]}` | its meaning |" in keys_page(conf)


def test_comments_stay_text():
    assert text("|a| *b* _c_ z_old\n<i> [d](e) `f*_g`") == r"\|a\| \*b\* \_c\_ z_old \<i\> \[d\](e) `f*_g`"
    assert table(["h"], [[text("a|b `c|d`")]]).endswith(r"| a\|b `c\|d` |")
