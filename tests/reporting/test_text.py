"""A name stays text in every table, and can be read in every figure."""

import csv
import io
import random
import re
from pathlib import Path

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager

from cil_lightning.reporting.figures import lettering
from cil_lightning.reporting.figures.confusion import confusions
from cil_lightning.reporting.figures.style import print_style, save
from cil_lightning.reporting.grids import Grid, csv_file
from cil_lightning.reporting.output_folder import OutputFolder
from cil_lightning.reporting.page import write_page


def test_any_text_is_one_cell_and_no_formula():
    chance = random.Random(0)
    rows = [["".join(chance.choices('\r\n\t\x1b\x85 ,;"=@-a', k=3)) for _ in range(2)] for _ in range(500)]
    found = list(csv.reader(io.StringIO(csv_file(rows), newline="")))
    assert [[cell.removeprefix("'") for cell in row] for row in found] == rows
    assert not [cell for row in found for cell in row if cell.replace("\x1b", "").lstrip().startswith(("=", "@", "-"))]
    assert csv_file([[-1.5, None, "-1", "a\r=1"]]) == '-1.5,,\'-1,"a\r=1"\n'


def test_control_characters_are_spelled_out():
    name = "a\r\n\x1b[2J\u202eb"
    grid = Grid(name, [name], [[(name, False)]], [name])
    page = write_page("evaluation.html", OutputFolder(Path()), lines=[name], grids=[grid], images={})
    for text in (grid.terminal(), grid.markdown(), grid.latex(), page.read_bytes().decode()):
        assert not re.search("[\r\x1b\u202e]", text) and "x1b" in text
    assert grid.terminal().count(r"a\r\n\x1b[2J\u202eb") == 4 == len(grid.terminal().splitlines()) - 1


@pytest.fixture
def only_a_font_for_cat(tmp_path, monkeypatch):
    """It is installed after matplotlib made its list."""
    builder, pen = FontBuilder(1000), TTGlyphPen(None)
    pen.moveTo((0, 0)), pen.lineTo((500, 700)), pen.lineTo((900, 0)), pen.closePath()
    builder.setupGlyphOrder([".notdef", "cat"])
    builder.setupCharacterMap({ord("猫"): "cat"})
    builder.setupGlyf(dict.fromkeys([".notdef", "cat"], pen.glyph()))
    builder.setupHorizontalMetrics(dict.fromkeys([".notdef", "cat"], (1000, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Cat", "styleName": "Regular", "psName": "Cat"})
    builder.setupOS2(), builder.setupPost(), builder.save(file := tmp_path / "cat.ttf")
    bundled = [font for font in font_manager.fontManager.ttflist if "mpl-data" in font.fname]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", bundled)
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [str(file)])
    for cached in ("_installed", "_best_family"):
        monkeypatch.setattr(lettering, cached, getattr(lettering, cached).__wrapped__)


@pytest.mark.filterwarnings("error:Glyph")
def test_a_figure_uses_an_installed_font_or_else_a_number_with_a_key(only_a_font_for_cat):
    folder = OutputFolder(Path())
    with print_style() as letters:
        figure = confusions("", [("猫 แมว", np.eye(4), ["猫", "แมว", "काली बिल्ली 2", "é\r"])])
        save(figure, folder, "confusion")
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()] == ["猫", "«1»", "«2» 2", r"é\r"]
    page = write_page("evaluation.html", folder, key=letters.write_key(folder), images={})
    assert "<td>«2»</td><td>काली बिल्ली</td>" in page.read_text("utf-8")
    assert Path("figure_names.csv").read_text("utf-8") == "mark,text\n«1»,แมว\n«2»,काली बिल्ली\n"
