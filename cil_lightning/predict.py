"""Classifies image files, and folders of them, with a stored run. Writes CSV: path, class, confidence."""

import argparse
import csv
import sys
from contextlib import nullcontext
from itertools import chain, islice
from pathlib import Path

from cil_lightning.errors import UserError, notice, short_errors, some
from cil_lightning.reporting.tables import spreadsheet_text


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m cil_lightning.predict", description=__doc__)
    parser.add_argument("run", type=Path, metavar="RUN")
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    parser.add_argument("--csv", type=Path, metavar="F", help="default: standard output")
    parser.add_argument("--classifier", help="default: the run's headline")
    options = parser.parse_args(arguments)
    with short_errors():
        if missing := [path for path in options.paths if not path.exists()]:
            raise UserError(f"These paths do not exist: {some(missing)}.")
        _write(options.run, options.classifier, options.paths, options.csv)


def _write(run: Path, classifier: str | None, paths: list[Path], target: Path | None) -> None:
    from cil_lightning.gpus import usable_gpus
    from cil_lightning.predictor import load

    gpus, fault = usable_gpus()
    if fault:
        notice(f"Predicting on the CPU: {fault}")
    unreadable: list[str] = []
    predictions = load(run, classifier).to("cuda" if gpus else "cpu").predict(paths, unreadable)
    # An earlier CSV is replaced only once there is something to put in it.
    if first := list(islice(predictions, 1)):
        if target:
            target.parent.mkdir(parents=True, exist_ok=True)
        with (
            target.open("w", encoding="utf-8", errors="surrogateescape", newline="")
            if target
            else nullcontext(sys.stdout) as stream
        ):
            writer = csv.writer(stream, lineterminator="\n")
            writer.writerow(["path", "class", "confidence"])
            for path, label, confidence in chain(first, predictions):
                writer.writerow([spreadsheet_text(str(path)), spreadsheet_text(label), f"{confidence:.6f}"])
    if unreadable:
        raise UserError("These files cannot be read and have no row:" + "".join(f"\n  {line}" for line in unreadable))
    if not first:
        raise UserError(f"There are no images in {some(paths)}.")


if __name__ == "__main__":
    main()
