"""Checks the GPU path, and prints one Markdown table. Without a card it is a rehearsal on the CPU.

python -m benchmarks.gpu_check [--methods NAME ...] [--no-benchmarks]
"""

import argparse
import multiprocessing
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from tabulate import tabulate

from benchmarks import harness
from benchmarks.gpu_check import collectives, one_card
from benchmarks.gpu_check.judging import FAILED, Row, on_gpu, quietly
from cil_lightning.common.errors import notice
from cil_lightning.common.gpus import usable_gpus
from cil_lightning.config.files import CONF

METHODS = sorted(file.stem for file in (CONF / "method").glob("*.yaml") if "defaults:" not in file.read_text("utf-8"))
# Their plugins keep tensors in plain attributes, and their steps draw no random numbers.
CHANGING_DEVICE = ("ewc", "foster", "lucir", "reweighting")


def checks_of(methods: list[str]) -> list[tuple]:
    return [
        *((one_card.check_of(method), method) for method in methods),
        (one_card.long_runs_default,),
        (one_card.half_precision,),
        (one_card.fed_from_the_host,),
        (one_card.resume_and_predict,),
        *((one_card.change_of_device, method) for method in CHANGING_DEVICE if method in methods),
        (one_card.flat_memory,),
        (collectives.one_rank,),
        (collectives.two_cards,),
    ]


def isolated(*call: Any) -> list[Row]:
    """An error in a kernel spoils all of its process's later CUDA calls. A server saves each one the imports."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["cil_lightning.job.run", "cil_lightning.engine.loop"])
    with ProcessPoolExecutor(1, context) as process:
        return process.submit(*call).result()


def guarded(check: str, function: Callable[..., list[Row]], *arguments: Any) -> list[Row]:
    """One check's crash is a row, and costs no other."""
    try:
        return function(*arguments)
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        return [Row(check, FAILED, " ".join(f"{type(error).__name__}: {error}".replace("|", "/").split())[:200])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS, metavar="NAME")
    parser.add_argument("--no-benchmarks", action="store_true")
    options, started, rows = parser.parse_args(), time.monotonic(), []
    if fault := usable_gpus()[1]:
        sys.exit(f"Error: {fault}")
    rehearsal = "" if on_gpu() else " A rehearsal: recorded operations stand in for CUDA graphs."
    notice(f"Checking on {harness.machine()}.{rehearsal}")
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "log")
        for check, *arguments in checks_of(options.methods):
            name = " ".join([check.__name__.replace("_", " ").capitalize(), *arguments])
            notice(f"{name}...")
            rows += guarded(name, isolated, quietly, log, check, Path(scratch, name), *arguments)
        for case in () if options.no_benchmarks else ("fcs", "icarl"):
            notice(f"Timing {case}...")
            rows += guarded(f"Step of {case}", one_card.benchmark, Path(scratch, case), case)
        if failed := sum(row.result == FAILED for row in rows):
            notice(log.read_text(encoding="utf-8") if log.exists() else "")
    print(f"\n{harness.machine()}; {(time.monotonic() - started) / 60:.1f} minutes.{rehearsal}\n")
    print(tabulate(rows, ["Check", "Result", "Detail"], "github", disable_numparse=True))
    if failed:
        sys.exit(f"\n{failed} of the checks failed. Where only capturing does, train with speed.capture=false.")


if __name__ == "__main__":
    main()
