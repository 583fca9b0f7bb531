"""The captured step with collectives inside: on one card in a group of its own, and on two."""

import subprocess
import sys
from pathlib import Path
from unittest import mock

import torch

from benchmarks import harness
from benchmarks.gpu_check.judging import (
    LARGEST_GAP,
    NOT_MEASURED,
    Row,
    capturing,
    gap,
    judged,
    judged_replay,
    on_gpu,
    small_run,
)
from cil_lightning.engine.distributed import ranks
from cil_lightning.engine.distributed.placement import Placement
from cil_lightning.job import run as job
from cil_lightning.store.run_folder import RunFolder

CAPTURED = "speed.capture_distributed=true"


def one_rank(folder: Path) -> list[Row]:
    chosen = [*small_run(folder), "method=fcs"]
    eager = harness.train(folder / "eager", *chosen, "speed.capture=false")
    with mock.patch.object(ranks, "meet", return_value=torch.distributed.HashStore()):
        group = ranks.join(Placement(rank=0, size=1, local_rank=0, rendezvous=""), on_gpu())
    with mock.patch.object(job, "join", return_value=group), capturing() as outcomes:
        captured = harness.train(folder / "captured", *chosen, CAPTURED)
    return [judged_replay(f"Captured under {'NCCL' if on_gpu() else 'gloo'}, one rank", outcomes, gap(eager, captured))]


def two_cards(folder: Path) -> list[Row]:
    check = "Captured against eager under NCCL, two cards"
    if not on_gpu() or torch.cuda.device_count() < 2:
        return [Row(check, NOT_MEASURED, "needs two GPUs")]
    command = [sys.executable, "-m", "cil_lightning", *small_run(folder), "method=fcs", "trainer.devices=2"]
    for name, more in (("eager", []), ("captured", [CAPTURED])):
        done = subprocess.run(
            [*command, *more, f"output_dir={folder / name}"], capture_output=True, text=True, timeout=300
        )
        print(done.stderr, file=sys.stderr)
        done.check_returncode()
    distance, fell_back = gap(RunFolder(folder / "eager"), RunFolder(folder / "captured")), "eagerly" in done.stderr
    return [judged(check, distance <= LARGEST_GAP and not fell_back, f"gap {distance:.1e}{', eager' * fell_back}")]
