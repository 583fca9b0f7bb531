"""Made-up data of CIFAR's shape, and the product's own command run on it."""

import argparse
import contextlib
import io
import multiprocessing
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf
from PIL import Image

from cil_lightning.cli.compose.arguments import override_keys, prepare
from cil_lightning.cli.compose.resolve import resolve
from cil_lightning.cli.train import main
from cil_lightning.common.errors import UserError
from cil_lightning.common.gpus import usable_gpus
from cil_lightning.config.files import CONF
from cil_lightning.config.roles import FREE_TO_RESUME, role_of
from cil_lightning.config.settings import Settings
from cil_lightning.store.run_folder import RunFolder

DEVICE = torch.device("cuda" if usable_gpus()[0] else "cpu")
# Timings stay comparable whatever a method's own defaults are.
PLAIN_ADAM = ["adapt=false", "train.optimizer=adam", "train.lr=0.001", "memory.selection=random"]


def made_up(counts: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """Noisy copies of one random pattern a class. A step's time does not depend on what the images show."""
    random = np.random.default_rng(0)
    labels = np.repeat(np.arange(len(counts)), counts)
    patterns = random.integers(0, 128, (len(counts), 32, 32, 3), np.uint8)
    return patterns[labels] + random.integers(0, 128, (len(labels), 32, 32, 3), np.uint8), labels


def class_name(label: int) -> str:
    return f"c{label:03}"


def write_parquet(folder: Path, train_counts: list[int], test_counts: list[int]) -> list[str]:
    """Returns the overrides that select the data."""
    folder.mkdir(parents=True)
    for split, counts in (("train", train_counts), ("test", test_counts)):
        pixels, labels = made_up(counts)
        files = [io.BytesIO() for _ in labels]
        for image, file in zip(pixels, files, strict=True):
            Image.fromarray(image).save(file, "BMP")
        table = pa.table({"img": [file.getvalue() for file in files], "label": list(map(class_name, labels))})
        pq.write_table(table, folder / f"{split}.parquet", row_group_size=1000)
    return [
        "dataset=cifar100",
        "dataset.format=parquet",
        f"dataset.root={folder}",
        f"cache_dir={folder}",
        "split.order=null",
    ]


def settings_of(*overrides: str) -> Settings:
    prepared = prepare(list(overrides))
    with initialize_config_dir(str(CONF), version_base="1.3"):
        values = OmegaConf.to_container(compose("config", prepared), resolve=True)
    return resolve(values, override_keys(prepared), {})


def train(folder: Path, *overrides: str) -> RunFolder:
    command(*overrides, f"output_dir={folder}", "trainer.enable_progress_bar=false")
    return RunFolder(folder)


def study_arguments(description: str | None, filters: str, into: Path) -> tuple[list[str], list[str], Path, bool]:
    """The command line of many runs: its filters, its overrides, the runs' folder, and whether to store figures."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*", metavar=f"{filters} or key=value")
    parser.add_argument("--into", type=Path, default=into, help="the runs' folder")
    parser.add_argument("--store", action="store_true", help="keep the figures for `make docs`")
    options = parser.parse_intermixed_args()
    patterns, overrides = ([word for word in options.words if ("=" in word) == is_key] for is_key in (False, True))
    return patterns, overrides, options.into, options.store


def refuse_changes(overrides: list[str]) -> None:
    """A study fixes what each run learns."""
    if fixed := [key for key in override_keys(overrides) if role_of(key) not in FREE_TO_RESUME]:
        raise UserError(
            f"This study does not take {', '.join(fixed)}. It takes only keys that say where and how its runs are "
            "carried out, such as dataset.root and trainer.devices. For others, use python -m cil_lightning -m."
        )


def finish(place: Path, *overrides: str) -> RunFolder:
    """Starts the run, goes on with it if it was stopped, or keeps it if it has finished."""
    if not (folder := RunFolder(place)).holds_run():
        return train(place, *overrides)
    command(*overrides, f"resume={place}")  # which refuses overrides that the run was not made with
    return folder


def command(*arguments: str) -> None:
    """In this process, and without what it prints of its results."""
    with (
        mock.patch.object(sys, "argv", ["cil_lightning", *arguments]),
        mock.patch("cil_lightning.engine.loop.fresh_warning_lines", return_value=[]),  # A benchmark need not learn.
        # It would start the process's peak anew in each task, and a benchmark reads that of the whole run.
        mock.patch("cil_lightning.engine.loop.PeakMemory", return_value=mock.Mock(read=lambda: 0)),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        main()


def now() -> float:
    if DEVICE.type == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter()


def seconds_of(*command: object, folder: Path | None = None) -> float:
    """From the start of a new process to its end."""
    started, words = time.perf_counter(), list(map(str, command))
    if (process := subprocess.run(words, capture_output=True, text=True, cwd=folder)).returncode:
        raise UserError(f"{' '.join(words[:3])} failed:\n{process.stderr[-2000:]}")
    return time.perf_counter() - started


def peak_mib() -> float:
    """Of this process: what the GPU's allocator reserved, or else resident memory."""
    if DEVICE.type == "cuda":
        return torch.cuda.max_memory_reserved() / 2**20
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    """In a new process, so that no measurement inherits another's caches, allocator settings or peak."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), use_platform_start_method) as process:
        return process.submit(function, *arguments).result()


def use_platform_start_method() -> None:
    # Or the plain loop's DataLoader would spawn its workers, and import torch again, for every epoch.
    multiprocessing.set_start_method("fork" if sys.platform == "linux" else "spawn", force=True)


def machine() -> str:
    if DEVICE.type == "cuda":
        return f"{torch.cuda.get_device_name()}, torch {torch.__version__}, CUDA {torch.version.cuda}"
    return f"CPU, {torch.get_num_threads()} threads, torch {torch.__version__}"
