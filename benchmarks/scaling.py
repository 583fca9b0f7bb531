"""Time and host memory of a whole run, from undecoded files, with ten times the images.

python -m benchmarks.scaling [--images N]
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

from tabulate import tabulate

from benchmarks import harness
from benchmarks.harness import apart

CLASSES = 20


def measure(folder: Path, data: list[str]) -> tuple[float, float]:
    started = time.perf_counter()
    harness.train(
        folder,
        *data,
        "method=wa",
        "backbone=lenet",
        "split.base=10",
        "train.epochs=1",
        "memory.size=200",
        *harness.PLAIN_ADAM,
    )
    return time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=10_000, help="training images of the smaller run")
    images = parser.parse_args().images
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for count in (images, 10 * images):
            counts = [count // CLASSES] * CLASSES, [count // CLASSES // 5] * CLASSES
            data = apart(harness.write_parquet, Path(scratch, f"data{count}"), *counts)
            rows.append([count, 1.2 * count * 32 * 32 * 3 / 2**20, *apart(measure, Path(scratch, f"run{count}"), data)])
    print(tabulate(rows, ["Training images", "uint8 MiB", "Seconds", "Peak host MiB"], floatfmt=".1f"))
    small, large = rows
    growth = (large[3] - small[3]) / (large[1] - small[1])
    print(f"{large[2] / small[2]:.1f} times the time; memory grew by {growth:.2f} times the added data.")


if __name__ == "__main__":
    main()
