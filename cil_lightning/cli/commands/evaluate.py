"""Scores a stored run on labelled images: their test split if they have one, or else all of them."""

import argparse
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
from pydantic import ValidationError

from cil_lightning.cli.commands.options import add_model_options, model_options
from cil_lightning.common.errors import UserError, notice, short_errors, suggest
from cil_lightning.common.imports import collector_paused
from cil_lightning.common.text import visible
from cil_lightning.config.files import read_conf
from cil_lightning.config.roles import OF_THE_FILES
from cil_lightning.config.settings import LAYOUT_VERSION, Dataset
from cil_lightning.config.validation import explain
from cil_lightning.reporting.output_file import add_force_option
from cil_lightning.reporting.output_folder import OutputFolder
from cil_lightning.store.lineage import find_parent
from cil_lightning.store.run_folder import RunFolder

LOOKS = ("size", "resize", "background")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m cil_lightning.evaluate", description=__doc__)
    parser.add_argument("run", type=Path, metavar="RUN")
    parser.add_argument("path", type=Path, metavar="PATH", help="class folders, lists of labels, or Parquet")
    parser.add_argument("keys", nargs="*", metavar="dataset.KEY=VALUE", help="how to read it, as in training")
    parser.add_argument("--out", type=Path, default=Path("evaluation"), metavar="DIR", help="default: evaluation")
    parser.add_argument("--parent", type=Path, metavar="RUN", help="default: the run that it was made from")
    add_force_option(parser)
    add_model_options(parser)
    options = parser.parse_intermixed_args(arguments)
    with short_errors():
        if not options.path.exists():
            raise UserError(f"{options.path} does not exist.")
        out = OutputFolder(options.out, options.force, [options.run, options.path])
        with TemporaryDirectory() as scratch:
            _evaluate(options, out, Path(scratch))


def _evaluate(options: argparse.Namespace, out: OutputFolder, scratch: Path) -> None:
    with collector_paused():
        import numpy as np

        from cil_lightning.common.gpus import prediction_device
        from cil_lightning.data.readers.discovery import discover_for_scoring
        from cil_lightning.data.splits import decode_part, refuse_unreadable
        from cil_lightning.scenarios.class_names import respellings
        from cil_lightning.upkeep import evaluation, evaluation_text
        from cil_lightning.upkeep.predictor import load

    device = prediction_device()
    predictor = load(options.run, **model_options(options)).to(device)
    run = RunFolder(options.run.parent if options.run.is_file() else options.run)
    background = evaluation.Background.of(run, predictor, scratch)
    dataset = _dataset(background.sources[-1], options.path, options.keys)
    part, skipped = discover_for_scoring(dataset)
    data = decode_part(part, "evaluation", dataset, background.cache)
    refuse_unreadable(data.unreadable, dataset)
    if data.levels:
        raise UserError("These images have deep greys, which the run's had not. Set dataset.grey_range=[black,white].")
    if dataset.label_column and (dataset.format, dataset.layout) == ("folder", "auto") and not part.is_typed:
        raise UserError(f"No table in {dataset.root} lists its pictures with a column '{dataset.label_column}'.")
    for old, new in respellings(data.rows, predictor.class_names, dataset).items() if part.is_typed else ():
        notice(visible(f"The label {old} is taken for {new}."))
        data.rows[new] = np.union1d(data.rows.get(new, data.rows[old]), data.rows.pop(old))
    scored = evaluation.score(predictor, data, background)
    found = evaluation.figures(scored, predictor)
    found |= {"run": str(options.run.absolute()), "data": dataset.root, "source": part.source}
    found |= {"skipped": skipped + [f"unreadable: {line}" for line in data.unreadable], "parent": None}
    if parent := _parent(run, options.parent, bool(background.history)):
        earlier = load(parent.path, **model_options(options)).to(device)
        if any(getattr(earlier.decoder, key) != getattr(predictor.decoder, key) for key in LOOKS):
            raise UserError(f"{parent.path} takes images of another size, shape or background. Evaluate it by itself.")
        theirs = replace(evaluation.Background.of(parent, earlier, scratch), cache=background.cache)
        change = evaluation.comparison(scored, earlier, theirs, background.history)
        found["parent"] = {"run": str(parent.path), **change}
    print("\n".join(map(visible, evaluation_text.summary_lines(found, scored))))
    for grid in evaluation_text.grids(found):
        print(f"\n{grid.terminal()}", flush=True)
    with collector_paused():  # Only now, so that the scores do not wait for matplotlib.
        from cil_lightning.upkeep.evaluation_files import write_files
    print(f"\nThe worst mistakes as pictures, and all of this: {write_files(found, scored, out)}")


def _parent(run: RunFolder, named: Path | None, has_one: bool) -> RunFolder | None:
    if named:
        return RunFolder(named)
    found = find_parent(run) if has_one and run.provenance_file.exists() else None
    if has_one and not found:
        notice("The run's parent has moved or gone, so no change is shown. To compare, add --parent RUN.")
    return found


def _dataset(own: Dataset, path: Path, keys: list[str]) -> Dataset:
    """The run's preprocessing, and nothing of how its own data was laid out."""
    tables = path.is_file() or next(path.rglob("*.parquet"), None)
    reading: dict[str, object] = {
        "name": "custom",
        "format": "parquet" if tables else "folder",
        **{key: read_conf("config")["dataset"][key] for key in OF_THE_FILES},
    }
    known = [f"dataset.{key}" for key in (*reading, "grey_range")]
    for key, _, value in (text.partition("=") for text in keys):
        if key not in known:
            raise UserError(f"evaluate takes one PATH, and has no key '{key}'. {suggest(key, known)}")
        try:
            reading[key.removeprefix("dataset.")] = yaml.safe_load(value)
        except yaml.YAMLError:
            raise UserError(f"'{key}={value}' is not a valid key=value.") from None
    fixed = {"root": str(path.absolute()), "download": False, "layout_version": LAYOUT_VERSION}
    try:
        return Dataset.model_validate(own.without_code().model_dump() | reading | fixed)
    except ValidationError as error:
        raise UserError(explain(error, "dataset")) from None
