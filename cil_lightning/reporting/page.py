"""Writes a comparison's files: the tables, the figures, and one page that holds them all."""

from base64 import b64encode
from pathlib import Path

import jinja2

from cil_lightning.reporting import figures, tables
from cil_lightning.reporting.comparison import Comparison
from cil_lightning.reporting.style import print_style, save
from cil_lightning.reporting.summary import figure


def write_report(comparison: Comparison, folder: Path, illustrated_tables: int) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for suffix, render in (("csv", tables.csv_text), ("md", tables.markdown_text), ("tex", tables.latex_text)):
        (folder / f"table.{suffix}").write_text(render(comparison), encoding="utf-8", errors="replace")
    sections = []
    with print_style():
        for number, table in enumerate(comparison.tables, 1):
            suffix = f"_{number}" if number > 1 else ""
            drawn = figures.draw(table) if number <= illustrated_tables else ()
            images = {name: b64encode(save(one, folder / f"{name}{suffix}")).decode() for name, one in drawn}
            sections.append((table, tables.cells(table), images))
    environment = jinja2.Environment(autoescape=True, trim_blocks=True)
    environment.filters["figure"] = figure
    template = environment.from_string(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
    text = template.render(sections=sections, left_out=comparison.left_out, figure=figure)
    (page := folder / "index.html").write_text(text, encoding="utf-8", errors="replace")
    return page
