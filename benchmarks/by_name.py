"""How `frozen` moves from a class's name to its images, on SigLIP and CIFAR-100, beside each of the two alone.

python -m benchmarks.by_name FOLDER [key=value ...]

It reads ten training images of each class and all test images, and keeps that run and its plot in FOLDER.
"""

import argparse
import statistics
from pathlib import Path

import torch
from matplotlib.figure import Figure
from tabulate import tabulate
from torch import Tensor

import cil_lightning
from benchmarks import harness
from cil_lightning.classifiers.kernel_ridge import KernelRidge
from cil_lightning.common.errors import short_errors
from cil_lightning.data.images import places_in_class
from cil_lightning.learner.records import Examples, Records
from cil_lightning.reporting.figures.style import COLOURS, MARKERS, print_style
from cil_lightning.store.model_files import read_model, with_learning
from cil_lightning.store.run_folder import RunFolder
from cil_lightning.upkeep.predictor import Predictor

SHOTS = (0, 1, 2, 5, 10)
DRAWS = 5
RULES = ("frozen", "names alone", "images alone")
RUN = ("experiment=siglip_cifar100", "method=frozen", "split.base=all", f"split.first_shots={SHOTS[-1]}")


def accuracies(predictor: Predictor, train: Examples, test: Examples, shots: Tensor, seed: int) -> list[float]:
    """By each of the `RULES`. The classes have the `shots` in equal shares, and the seed says which has how many."""
    random, network, features = torch.Generator().manual_seed(seed), predictor.network, test.rows[:, 0]
    quota = shots[torch.randperm(len(predictor.class_names), generator=random) % len(shots)]
    train = train[torch.randperm(len(train), generator=random)]
    train = train[places_in_class(train.labels) < quota[train.labels]]
    predictor.classifier.refit(train.rows[:, 0], train.labels)
    answers = [predictor.classifier(features, network).argmax(1), network.texts(features).argmax(1)]
    if len(train):
        alone, (classes, labels) = KernelRidge(), train.labels.unique(return_inverse=True)
        alone.refit(train.rows[:, 0], labels)
        answers.append(classes[alone(features, network).argmax(1)])
    return [100 * float((one == test.labels).float().mean()) for one in answers]


def plot(rows: dict[str, list[float]], file: Path) -> None:
    with print_style():
        axes = (figure := Figure((3.6, 2.6), layout="constrained")).subplots()
        for index, rule in enumerate(RULES):
            points = [(shots, rows[str(shots)][index]) for shots in SHOTS if index < len(rows[str(shots)])]
            axes.plot(*zip(*points, strict=True), label=rule, color=COLOURS[index], marker=MARKERS[index], markersize=4)
        axes.set(xlabel="Images a class", ylabel="Accuracy (%)", xticks=SHOTS)
        axes.legend(loc="lower right")
        figure.savefig(file)


@torch.no_grad()
def compare(folder: RunFolder) -> dict[str, list[float]]:
    records = Records.load(with_learning(folder, read_model(folder.model_file))["learner"]["records"])
    predictor, rows = cil_lightning.load(folder.path), {}
    assert records.kept and records.scored
    for name, shots in ({str(count): [count] for count in SHOTS} | {"mixed": list(SHOTS)}).items():
        draws = [accuracies(predictor, records.kept, records.scored, torch.tensor(shots), one) for one in range(DRAWS)]
        rows[name] = [statistics.fmean(column) for column in zip(*draws, strict=True)]
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("overrides", nargs="*", metavar="key=value")
    options = parser.parse_args()
    with short_errors():
        folder = harness.finish(
            options.folder / "run", *RUN, "confidence.calibration=cross_validation", *options.overrides
        )
        rows = compare(folder)
    print(tabulate([[name, *row] for name, row in rows.items()], ["Images a class", *RULES], floatfmt=".2f"))
    plot(rows, options.folder / "by_name.png")


if __name__ == "__main__":
    main()
