"""Writes a comparison's files: the tables, the figures, and one page that holds them all."""

from base64 import b64encode
from pathlib import Path

import jinja2

from cil_lightning.common.text import visible
from cil_lightning.reporting import paired, per_class, tables
from cil_lightning.reporting.comparison import Comparison
from cil_lightning.reporting.figures import curves
from cil_lightning.reporting.figures.style import print_style, save
from cil_lightning.reporting.grids import Grid, latex_file, markdown_file
from cil_lightning.reporting.output_folder import OutputFolder
from cil_lightning.reporting.summary import two_decimals


def write_report(
    comparison: Comparison, paper: Grid, baseline: str | None, folder: OutputFolder, illustrated_tables: int
) -> Path:
    found = comparison.tables
    files = {
        "table.csv": tables.csv_text(comparison),
        "paired.csv": paired.csv_text(found, baseline),
        "classes.csv": per_class.csv_text(found),
    }
    grids = {
        "table": [tables.grid(table) for table in found],
        "metrics": [tables.further_grid(table) for table in found],
        "tasks": [tables.task_grid(table) for table in found],
        "paper": [paper],
        "paired": list(paired.grids(found, baseline)),
        "classes": [per_class.grid(table) for table in found],
    }
    for stem, members in grids.items():
        files |= {f"{stem}.md": markdown_file(members), f"{stem}.tex": latex_file(members)}
    for name, text in files.items():
        folder.write(name, text)
    sections = []
    with print_style() as lettering:
        for index, table in enumerate(found):
            suffix = f"_{index + 1}" if index else ""
            drawn = curves.draw(table, found[:index]) if index < illustrated_tables else ()
            images = {name: b64encode(save(one, folder, f"{name}{suffix}")).decode() for name, one in drawn}
            own = [grids["table"][index], grids["metrics"][index], grids["tasks"][index]]
            sections.append((table, own, list(paired.grids([table], baseline)), grids["classes"][index], images))
    key = lettering.write_key(folder)
    return write_page("report.html", folder, key=key, paper=paper, sections=sections, left_out=comparison.left_out)


def write_page(template: str, folder: OutputFolder, **values: object) -> Path:
    loader = jinja2.PackageLoader(__package__)
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, finalize=_shown)
    environment.filters |= {"two_decimals": two_decimals, "visible": visible}
    page = folder.write("index.html", environment.get_template(template).render(two_decimals=two_decimals, **values))
    folder.note_stale_files()
    return page


def _shown(value: object) -> object:
    """A message may have several lines, and a macro's markup is a subclass of `str`."""
    return "\n".join(map(visible, str(value).split("\n"))) if type(value) is str or isinstance(value, Path) else value
