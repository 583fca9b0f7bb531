"""Scores a stored run on labelled images: their test split if they have one, or else all of them."""

import argparse
from pathlib import Path

import yaml
from pydantic import ValidationError

from cil_lightning.errors import UserError, notice, short_errors, suggest
from cil_lightning.options import add_code_options
from cil_lightning.settings import LAYOUT_VERSION, Dataset, explain
from cil_lightning.store.lineage import find_parent
from cil_lightning.store.run_folder import RunFolder

READING = {
    "layout": "auto",
    "classes": None,
    "skip_unreadable": False,
    "skip_unplaced": False,
    "image_column": None,
    "label_column": None,
}


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m cil_lightning.evaluate", description=__doc__)
    parser.add_argument("run", type=Path, metavar="RUN")
    parser.add_argument("path", type=Path, metavar="PATH", help="class folders, lists of labels, or Parquet")
    parser.add_argument("keys", nargs="*", metavar="dataset.KEY=VALUE", help="how to read it, as in training")
    parser.add_argument("--out", type=Path, default=Path("evaluation"), metavar="DIR", help="default: evaluation")
    parser.add_argument("--parent", type=Path, metavar="RUN", help="default: the run that it was made from")
    parser.add_argument("--classifier", help="default: the run's headline")
    add_code_options(parser)
    options = parser.parse_intermixed_args(arguments)
    with short_errors():
        if not options.path.exists():
            raise UserError(f"{options.path} does not exist.")
        if options.out.resolve().is_relative_to(options.path.resolve()):
            raise UserError(f"--out {options.out} is among the images, where its pictures would pass for a class.")
        if options.out.exists() and not options.out.is_dir():
            raise UserError(f"--out {options.out} is a file. Name a folder.")
        _evaluate(options)


def _evaluate(options: argparse.Namespace) -> None:
    from cil_lightning.data.cache import cache_folder
    from cil_lightning.data.layouts.survey import survey_for_scoring
    from cil_lightning.data.sources import decode_part, refuse_unreadable
    from cil_lightning.gpus import prediction_device
    from cil_lightning.predictor import load
    from cil_lightning.upkeep import evaluation, evaluation_files

    run = RunFolder(options.run)
    settings = run.read_settings()
    dataset = _dataset(settings.dataset, options.path, options.keys)
    part, skipped = survey_for_scoring(dataset)
    device, code = prediction_device(), (options.classifier, options.trust_code, options.config_dir)
    predictor = load(run.path, *code).to(device)
    data = decode_part(part, "evaluation", dataset, cache_folder(None))
    refuse_unreadable(data.unreadable, dataset)
    if data.levels:
        raise UserError("These images have deep greys, which the run's had not. Set dataset.grey_range=[black,white].")
    scored = evaluation.score(predictor, data)
    found = evaluation.figures(scored, predictor)
    found |= {"run": str(run.path), "data": dataset.root, "source": part.source}
    found |= {"skipped": skipped + [f"unreadable: {line}" for line in data.unreadable], "parent": None}
    if parent := _parent(run, options.parent, bool(settings.inherited)):
        earlier = load(parent.path, *code).to(device)
        if (earlier.image_size, earlier.resize) != (predictor.image_size, predictor.resize):
            raise UserError(f"{parent.path} takes images of another size or shape. Evaluate it by itself.")
        history = earlier.network.settings.inherited
        change = evaluation.comparison(scored, earlier, settings.inherited[len(history) :])
        found["parent"] = {"run": str(parent.path), **change}
    print("\n".join(evaluation_files.summary_lines(found, scored)))
    for grid in evaluation_files.grids(found):
        print(f"\n{grid.terminal()}")
    print(
        f"\nThe worst mistakes as pictures, and all of this: {evaluation_files.write_files(found, scored, options.out)}"
    )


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
        "benchmark": False,
        "format": "parquet" if tables else "folder",
        **READING,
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
        return Dataset.model_validate(own.model_dump() | reading | fixed)
    except ValidationError as error:
        raise UserError(explain(error, "dataset")) from None


if __name__ == "__main__":
    main()
