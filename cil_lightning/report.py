"""Tables, figures and a page over every run found below the given folders."""

import argparse
from pathlib import Path

from cil_lightning.errors import UserError, short_errors
from cil_lightning.reporting.comparison import compare
from cil_lightning.reporting.page import write_report
from cil_lightning.reporting.tables import terminal_text


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m cil_lightning.report", description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR")
    parser.add_argument("--out", type=Path, default=Path("report"), metavar="DIR", help="default: report")
    parser.add_argument("--figures", type=int, default=3, metavar="N", help="draw them for the N largest tables (3)")
    options = parser.parse_args(arguments)
    with short_errors():
        for folder in options.folders:
            if not folder.is_dir():
                raise UserError(f"{folder} is not a folder. Name run folders, or folders above them.")
        comparison = compare(options.folders)
        print(terminal_text(comparison))
        if not comparison.tables:
            raise UserError("There is no finished run to report.")
        print(f"\nTables, figures and page: {write_report(comparison, options.out, options.figures)}")


if __name__ == "__main__":
    main()
