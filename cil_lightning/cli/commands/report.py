"""Tables, figures and a page over every run found below the given folders."""

import argparse
from pathlib import Path

from cil_lightning.common.errors import UserError, notice, short_errors, suggest
from cil_lightning.reporting.columns import own_columns
from cil_lightning.reporting.comparison import compare
from cil_lightning.reporting.output_file import add_force_option
from cil_lightning.reporting.output_folder import OutputFolder
from cil_lightning.reporting.page import write_report
from cil_lightning.reporting.paper import arrange, choose_columns, row_order, side_by_side, spellings
from cil_lightning.reporting.tables import terminal_text


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m cil_lightning.report", description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR")
    parser.add_argument("--out", type=Path, default=Path("report"), metavar="DIR", help="default: report")
    parser.add_argument("--figures", type=int, default=3, metavar="N", help="draw them for the N largest tables (3)")
    for kind, what, text in (
        ("row", "LABEL", "show only such rows, in this order, under that name"),
        ("protocol", "TITLE", "likewise for protocols, by their experiment or any part of their title"),
        ("column", "KEY", "likewise for the paper's table's columns, by their keys in table.csv, such as forgetting"),
    ):
        parser.add_argument(f"--{kind}", action="append", default=[], metavar=f"{what}[=NAME]", help=text)
    parser.add_argument("--baseline", metavar="ROW", help="of the paired comparison; default: each table's best")
    add_force_option(parser)
    options = parser.parse_args(arguments)
    with short_errors():
        for folder in options.folders:
            if not folder.is_dir():
                raise UserError(f"{folder} is not a folder. Name run folders, or folders above them.")
        out = OutputFolder(options.out, options.force)
        comparison = arrange(compare(options.folders), options.protocol, options.row)
        columns = choose_columns(options.column, own_columns(comparison.runs))
        labels = row_order(comparison, options.row)
        options.baseline = spellings(labels).get(options.baseline, options.baseline)
        if labels and options.baseline not in (None, *labels):
            raise UserError(f"There is no row '{options.baseline}'. {suggest(options.baseline, labels)}")
        print(terminal_text(comparison))
        if not comparison.tables:
            raise UserError("There is no finished run to report.")
        for table in comparison.tables:
            if options.baseline not in (None, *(row.label for row in table.rows)):
                notice(f"No paired comparison for {table.title}: it has no row '{options.baseline}'.")
        paper = side_by_side(comparison.tables, labels, columns)
        page = write_report(comparison, paper, options.baseline, out, options.figures)
        print(f"\nTables, figures and page: {page}")
