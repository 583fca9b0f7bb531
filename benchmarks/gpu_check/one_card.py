"""The checks that one card can make alone."""

from collections.abc import Callable
from pathlib import Path
from unittest import mock

import torch

import cil_lightning
from benchmarks import harness, steps
from benchmarks.gpu_check.judging import (
    LARGEST_GAP,
    NOT_MEASURED,
    Row,
    capturing,
    gap,
    judged,
    judged_replay,
    network,
    on_gpu,
    small_run,
    stopped_in_task_two,
)
from benchmarks.gpu_check.setups import setup_of, with_text_side
from cil_lightning.engine import loop
from cil_lightning.engine.step import compiling
from cil_lightning.store.run_folder import RunFolder

STEPLESS = ("frozen", "simplecil", "zero_shot")
PLAIN = "dataset.augment={pad:0,flip:false,brightness:0}"
# Runs on different kernels must draw no random numbers. A low rate keeps their paths close.
STEADY = [
    "backbone=resnet8",
    PLAIN,
    "train.optimizer=sgd",
    "train.lr=0.001",
]
STEADY += ["train.first.lr=0.001", "memory.selection=random"]
LARGEST_GAP_OF_OTHER_KERNELS = 0.02
LARGEST_PROBABILITY_GAP = 1e-4
MEMORY_TASKS, MEMORY_CLASS_SIZE = 20, 500


def check_of(method: str) -> Callable[[Path, str], list[Row]]:
    return without_steps if method in STEPLESS else captured_against_eager


def captured_against_eager(folder: Path, method: str) -> list[Row]:
    chosen = [*small_run(folder), *setup_of(method, folder)]
    eager = harness.train(folder / "eager", *chosen, "speed.capture=false")
    with capturing() as outcomes:
        captured = harness.train(folder / "captured", *chosen)
    return [judged_replay(f"Captured against eager: {method}", outcomes, gap(eager, captured))]


def long_runs_default(folder: Path) -> list[Row]:
    """Bfloat16, compiled and captured. The stand-in for graphs cannot record compiled code."""
    data, name = small_run(folder), "Bfloat16, compiled and captured" if on_gpu() else "Bfloat16 and captured"
    fast = ["trainer.precision=bf16-mixed", "trainer.deterministic=false", f"speed.compile={on_gpu()}"]
    plain = harness.train(folder / "plain", *data, "method=wa", *STEADY, "speed.capture=false")
    with mock.patch.object(compiling, "notice") as fallback:
        with capturing() as outcomes:
            distance = gap(plain, harness.train(folder / "wa", *data, "method=wa", *STEADY, *fast))
        rows = [judged_replay(f"{name}, against float32: wa", outcomes, distance, LARGEST_GAP_OF_OTHER_KERNELS)]
        with capturing() as outcomes:
            run = harness.train(folder / "fcs", *data, "method=fcs", "backbone=lenet", PLAIN, "train.epochs=10", *fast)
    first = run.read_results()["classifiers"]["head"]["accuracy"][0]
    detail = f"{sum(outcomes)} of {len(outcomes)} stages captured; {first:.0f}% on the first task"
    rows.append(judged(f"{name}, learning: fcs", all(outcomes) and first >= 75, detail))
    reasons = "; ".join(call.args[0] for call in fallback.call_args_list)
    compiled = judged("Nothing ran uncompiled", not reasons, reasons)
    return [*rows, compiled if on_gpu() else Row(compiled.check, NOT_MEASURED, "needs a GPU")]


def half_precision(folder: Path) -> list[Row]:
    chosen = [*small_run(folder), "method=wa", *STEADY]
    runs = [harness.train(folder / one, *chosen, f"trainer.precision={one}") for one in ("32-true", "16-mixed")]
    return [
        judged(
            "Float16 against float32", (distance := gap(*runs)) <= LARGEST_GAP_OF_OTHER_KERNELS, f"gap {distance:.1e}"
        )
    ]


def fed_from_the_host(folder: Path) -> list[Row]:
    check, chosen = "Batches from the host against the card's own", [*small_run(folder), "method=wa"]
    with capturing() as outcomes:
        runs = [harness.train(folder / f"{gib} GiB", *chosen, f"speed.device_data_gib={gib}") for gib in (4, 0)]
    return [judged_replay(check, outcomes, gap(*runs)) if on_gpu() else Row(check, NOT_MEASURED, "needs a GPU")]


def without_steps(folder: Path, method: str) -> list[Row]:
    """On features read by the CPU, by the card, and from the card's cache."""
    chosen = [*small_run(folder), f"method={method}", *with_text_side(folder)]
    cpu = harness.train(folder / "cpu", *chosen, "trainer.accelerator=cpu", f"cache_dir={folder / 'cpu cache'}")
    card, kept = (harness.train(folder / name, *chosen) for name in ("card", "kept"))
    distance = max(_probability_gap(cpu, other) for other in (card, kept))
    check, cached = f"Against the CPU, and from kept features: {method}", any((folder / "data/features").iterdir())
    return [
        judged(check, cached and distance <= 100 * LARGEST_PROBABILITY_GAP, f"probabilities differ by {distance:.1e}")
    ]


def resume_and_predict(folder: Path) -> list[Row]:
    options = [*small_run(folder), "method=fcs"]
    with capturing():
        unbroken = harness.train(folder / "unbroken", *options)
        broken = stopped_in_task_two(folder / "broken", *options)
        harness.train(broken.path, f"resume={broken.path}")
    distance = gap(unbroken, broken)
    resumed = judged("Resume against an unbroken run", distance <= LARGEST_GAP, f"fcs, in task 2; gap {distance:.1e}")
    check, distance = "Prediction on the GPU against the CPU", _probability_gap(unbroken, unbroken, harness.DEVICE)
    agreed = judged(check, distance <= LARGEST_PROBABILITY_GAP, f"probabilities differ by up to {distance:.1e}")
    return [resumed, agreed if on_gpu() else Row(check, NOT_MEASURED, "needs a GPU")]


def change_of_device(folder: Path, method: str) -> list[Row]:
    check = f"Begun on the CPU, resumed on the GPU: {method}"
    chosen = [*small_run(folder), f"method={method}", *STEADY, "trainer.accelerator=cpu"]
    unbroken, broken = harness.train(folder / "unbroken", *chosen), stopped_in_task_two(folder / "broken", *chosen)
    with capturing() as outcomes:
        harness.train(broken.path, f"resume={broken.path}", "trainer.accelerator=auto")
    row = judged_replay(check, outcomes, gap(unbroken, broken), LARGEST_GAP_OF_OTHER_KERNELS)
    return [row if on_gpu() else Row(check, NOT_MEASURED, "needs a GPU")]


def flat_memory(folder: Path) -> list[Row]:
    check, held, begin = f"Flat memory over {MEMORY_TASKS} tasks", [], loop.TaskLoop._learn_task
    counts = [MEMORY_CLASS_SIZE] * 2 * MEMORY_TASKS
    data = harness.write_parquet(folder / "data", counts, [50] * len(counts))

    def measured(self: loop.TaskLoop) -> None:
        held.append(torch.cuda.memory_allocated())
        begin(self)

    protocol = ["method=fcs", "split.base=2", "split.increment=2", "train.epochs=1", "trainer.limit_train_batches=2"]
    with capturing(), mock.patch.object(loop.TaskLoop, "_learn_task", measured):
        run = harness.train(folder / "run", *data, *protocol, *network(), "train.batch_size=8")
    if not on_gpu():
        return [Row(check, NOT_MEASURED, f"needs a GPU; {len(held)} tasks ran")]
    # The head and the prototypes do grow, but by less in all than one task's pixels.
    task_bytes = 2 * MEMORY_CLASS_SIZE * 3 * run.read_settings().dataset.stored_size ** 2
    start, most = held[2], max(held[2:])
    detail = f"{start / 2**20:.1f} MiB after task 2, then at most {most / 2**20:.1f}"
    return [judged(check, most - start < task_bytes, detail)]


def benchmark(folder: Path, case: str) -> list[Row]:
    title, _, cpu_steps = steps.CASES[case]
    timings = steps.time_case(folder, steps.prepare(case, folder), 100 if on_gpu() else cpu_steps // 4, on_gpu())
    plain, _, _ = timings["plain loop"]
    return [
        Row(f"Step of {title}: {path}", f"{spent:.1f} ms", f"{plain / spent:.2f} times as fast; peak {peak:.0f} MiB")
        for path, (spent, _, peak) in timings.items()
    ]


def _probability_gap(one: RunFolder, other: RunFolder, device: torch.device | str = "cpu") -> float:
    """The first predicts on the CPU, and the other on `device`."""
    first, second = cil_lightning.load(one.path), cil_lightning.load(other.path).to(device)
    images = torch.rand(64, 3, first.image_size, first.image_size, generator=torch.Generator().manual_seed(0))
    return float((first(images) - second(images.to(device)).cpu()).abs().max())
