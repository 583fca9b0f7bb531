"""Draws how two classes of a finished run lie about their boundary: a violin plot and a polar chart."""

import argparse
import json
from pathlib import Path

from cil_lightning.cli.commands.options import add_code_options
from cil_lightning.common.errors import UserError, short_errors, suggest
from cil_lightning.reporting.output_file import add_force_option
from cil_lightning.reporting.output_folder import OutputFolder
from cil_lightning.store.run_folder import RunFolder


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m cil_lightning.analyse", description=__doc__)
    parser.add_argument("run", type=Path, metavar="RUN")
    parser.add_argument("classes", nargs="*", metavar="NEW OLD", help="pairs of names; default: the last and the first")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: RUN/analysis")
    parser.add_argument("--data", type=Path, metavar="DIR", help="the data set's root, if it has moved")
    add_force_option(parser)
    add_code_options(parser)
    options = parser.parse_args(arguments)
    with short_errors():
        folder = RunFolder(options.run)
        results = folder.read_finished_results()
        data = options.data or folder.read_settings().dataset.root
        out = OutputFolder(options.out or folder.path / "analysis", options.force, [Path(data)] if data else [])
        _draw(folder, _pairs(options.classes, results["class_names"]), out, options)
        print(f"Figures and statistics.json: {out.path}")


def _pairs(chosen: list[str], names: list[str]) -> list[tuple[int, int]]:
    for name in chosen:
        if name not in names:
            raise UserError(f"The run has no class '{name}'. {suggest(name, names)}")
    labels = [names.index(name) for name in chosen] or [len(names) - 1, 0]
    pairs = list(zip(labels[::2], labels[1::2], strict=False))
    if len(labels) % 2 or any(a == b for a, b in pairs):
        raise UserError("Name the classes in pairs of two different ones.")
    return pairs


def _draw(folder: RunFolder, pairs: list[tuple[int, int]], files: OutputFolder, options: argparse.Namespace) -> None:
    from cil_lightning.analysis import charts
    from cil_lightning.analysis.features import read_features
    from cil_lightning.reporting.figures.style import print_style, save

    run = read_features(folder, options.data, options.trust_code, options.config_dir)
    with print_style() as lettering:
        # In the run's order, so that the key stays true of the pairs that earlier commands drew.
        for name in run.class_names:
            lettering.legible(name)
        for a, b in pairs:
            save(charts.violin_plot(run, a, b), files, f"violin_{a}_{b}")
            save(charts.polar_chart(run, a, b), files, f"polar_{a}_{b}")
    lettering.write_key(files)
    files.write("statistics.json", json.dumps(charts.statistics(run)))
