"""Times what a small run spends besides its arithmetic, on one thread of a CPU and made-up images.

python -m benchmarks.overhead [--mammoth CHECKOUT [--python ITS_PYTHON]]
"""

import argparse
import itertools
import os
import statistics
import struct
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from PIL import Image
from tabulate import tabulate

from benchmarks import bare_loops, harness
from benchmarks.harness import seconds_of
from benchmarks.steps import Timed
from cil_lightning.common.errors import UserError, short_errors
from cil_lightning.config.settings import Settings
from cil_lightning.engine.module import IncrementalModule

ON_ONE_THREAD = ["speed.threads=1", "trainer.precision=32-true", "trainer.accelerator=cpu"]
ROUNDS = 7  # The sides take turns, so that a busy machine slows both.
MAMMOTH = "--model derpp --dataset seq-mnist --buffer_size 500 --lr 0.03 --batch_size 10 --minibatch_size 10 --alpha 1"
MAMMOTH += " --beta 0.5 --n_epochs 1"
MAMMOTH_LOADERS = {"Mammoth, as it comes": [], "Mammoth, without worker processes": ["--num_workers", "0"]}
Pair = tuple[float, float]  # theirs and ours


def write_digits(folder: Path, train: int = 60000, test: int = 10000) -> None:
    """MNIST's four files, with noise for images."""
    random = np.random.default_rng(0)
    folder.mkdir(parents=True)
    for name, count in (("train", train), ("t10k", test)):
        pixels, labels = random.integers(0, 256, (count, 784), np.uint8), (np.arange(count) % 10).astype(np.uint8)
        (folder / f"{name}-images-idx3-ubyte").write_bytes(struct.pack(">4I", 2051, count, 28, 28) + pixels.tobytes())
        (folder / f"{name}-labels-idx1-ubyte").write_bytes(struct.pack(">2I", 2049, count) + labels.tobytes())


def step_times(folder: Path, overrides: list[str], bare: Callable[[Settings], Iterator[None]], steps: int) -> Pair:
    """Milliseconds. Our clock also runs between the steps, and the first round is the warm-up."""
    loop, take_step, calls = bare(harness.settings_of(*overrides)), IncrementalModule.take_step, itertools.count()
    marks: list[float] = []

    def in_turns(*arguments: Any) -> Any:
        if next(calls) % steps == 0:
            marks.append(harness.now())
            if len(marks) > 2 * (ROUNDS + 1):
                raise Timed
            list(itertools.islice(loop, steps))
            marks.append(harness.now())
        return take_step(*arguments)

    with mock.patch.object(IncrementalModule, "take_step", in_turns), suppress(Timed):
        harness.train(folder, *overrides)
    spans = 1000 * np.diff(marks)[2:] / steps
    return float(np.median(spans[::2])), float(np.median(spans[1::2]))


def command_times(theirs: list[object], ours: Callable[[int], list[object]]) -> Pair:
    times = [(seconds_of(sys.executable, *theirs), seconds_of(sys.executable, *ours(turn))) for turn in range(3)]
    return statistics.median(one for one, _ in times), statistics.median(one for _, one in times)


def measure(scratch: Path, mammoth: Path | None, python: str) -> Iterator[tuple[str, str, Pair]]:
    write_digits(digits := scratch / "MNIST/MNIST/raw")
    sequential = ["experiment=seq_mnist", f"dataset.root={digits}", f"cache_dir={scratch}", *ON_ONE_THREAD]
    times = step_times(scratch / "steps", sequential, bare_loops.dark_replay_steps, 140)
    yield "DER++'s step on seq_mnist, ms", "a bare loop", times
    online = ["experiment=online_cifar100", *harness.write_parquet(scratch / "cifar", [500] * 5, [10] * 5)]
    times = step_times(
        scratch / "online",
        [*online, "protocol.anytime_tests=0", *ON_ONE_THREAD],
        bare_loops.asymmetric_replay_steps,
        20,
    )
    yield "ER-ACE's step on online_cifar100, ms", "a bare loop", times

    train = ["-m", "cil_lightning", *sequential]
    one_step = [*train, "split.max_tasks=1", "trainer.limit_train_batches=1"]
    times = command_times(
        ["-c", "import torch, lightning"], lambda turn: [*one_step, f"output_dir={scratch / str(turn)}"]
    )
    yield "A run of one step, s", "importing torch and Lightning", times
    for number, pixels in enumerate(np.random.default_rng(1).integers(0, 256, (20, 28, 28), np.uint8)):
        (scratch / f"pictures/{number % 2}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(scratch / f"pictures/{number % 2}/{number}.png")
    given = [scratch / "0", scratch / "pictures"]
    times = command_times(
        ["-m", "cil_lightning.predict", *given],
        lambda turn: ["-m", "cil_lightning.evaluate", *given, "--out", scratch / f"evaluation{turn}"],
    )
    yield "evaluate on 20 images, s", "predict", times

    if mammoth:
        write_digits(scratch / "MNIST/MyMNIST/raw")
        ours = seconds_of(sys.executable, *train, f"output_dir={scratch / 'whole'}")
        for other, loader in MAMMOTH_LOADERS.items():
            words = [*MAMMOTH.split(), *loader, "--base_path", f"{scratch}/"]
            theirs = seconds_of(python, "main.py", *words, folder=mammoth)
            yield "DER++'s whole run on seq_mnist, s", other, (theirs, ours)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--mammoth", type=Path, metavar="CHECKOUT", help="of github.com/aimagelab/mammoth")
    parser.add_argument("--python", default=sys.executable, help="one that has Mammoth's requirements")
    options = parser.parse_args()
    os.environ |= {"OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}  # for the commands that it starts
    with short_errors(), tempfile.TemporaryDirectory() as scratch:
        if options.mammoth and not (options.mammoth / "models/derpp.py").is_file():
            raise UserError(f"{options.mammoth} has no models/derpp.py. Name a checkout of Mammoth.")
        found = measure(Path(scratch), options.mammoth, options.python)
        rows = [[title, ours, other, theirs, ours / theirs] for title, other, (theirs, ours) in found]
        print(tabulate(rows, ["", "Ours", "Beside", "Its time", "Ours over its"], floatfmt=".2f"))


if __name__ == "__main__":
    main()
