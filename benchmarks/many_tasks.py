"""Shows how the time outside training grows with the number of small tasks.

python -m benchmarks.many_tasks [key=value ...] [--tasks 10 30 100]
"""

import argparse
import tempfile
import time
from pathlib import Path

from tabulate import tabulate

from benchmarks import harness

CLASSES_A_TASK, TRAINING_IMAGES, TEST_IMAGES = 2, 20, 5
PROTOCOL = {
    "method": "wa",
    **dict(one.split("=") for one in harness.PLAIN_ADAM),
    "backbone": "lenet",
    "dataset.image_size": 8,
    "dataset.augment.pad": 1,
    "split.base": CLASSES_A_TASK,
    "split.increment": CLASSES_A_TASK,
    "memory.size": 400,
    "train.epochs": 5,
}


def measure(folder: Path, tasks: int, overrides: list[str]) -> list[float]:
    """All of the command but the imports counts as outside training."""
    import cil_lightning.engine.loop  # noqa: F401

    classes = CLASSES_A_TASK * tasks
    data = harness.write_parquet(folder / "data", [TRAINING_IMAGES] * classes, [TEST_IMAGES] * classes)
    started = time.perf_counter()
    run = harness.train(folder / "run", *data, *(f"{key}={value}" for key, value in PROTOCOL.items()), *overrides)
    whole, training = time.perf_counter() - started, sum(run.read_results()["train_seconds"])
    return [tasks, whole, training, 1000 * (whole - training) / tasks, 1 - training / whole]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("overrides", nargs="*", metavar="key=value")
    parser.add_argument("--tasks", nargs="+", type=int, default=[10, 30, 100])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        rows = [harness.apart(measure, Path(scratch, str(tasks)), tasks, options.overrides) for tasks in options.tasks]
    headers = ["Tasks", "Seconds", "Of them training", "Outside training, ms a task", "Its share"]
    print(f"{harness.machine()}\n{tabulate(rows, headers, floatfmt=['', '.1f', '.1f', '.0f', '.0%'])}")


if __name__ == "__main__":
    main()
