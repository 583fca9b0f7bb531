"""Starts one worker process for each device through torch's elastic launcher, and says how they ended."""

import logging
import os
import signal
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from torch.distributed.elastic.multiprocessing import DefaultLogsSpecs, PContext, start_processes
from torch.distributed.elastic.multiprocessing.errors import ProcessFailure

from cil_lightning.common.errors import UserError
from cil_lightning.engine.hardware import Hardware
from cil_lightning.engine.interrupts import EXIT_CODES, SECONDS_TO_SAVE, Interrupted, Interrupts
from cil_lightning.store.run_folder import RunFolder


def run_workers(folder: RunFolder, hardware: Hardware, interrupts: Interrupts) -> None:
    """Workers know nothing of Hydra, so they cannot replay a sweep. They read the run's folder."""
    interrupts.deferring = True
    logging.getLogger("torch.distributed.elastic.multiprocessing.api").setLevel(logging.CRITICAL)
    with tempfile.TemporaryDirectory() as meeting:
        workers = _start(folder, hardware.processes, meeting)
        try:
            while not interrupts.received and not workers.wait(0.1, period=0.05):
                pass
        finally:
            workers.close(timeout=SECONDS_TO_SAVE)
        outcome = workers.wait()
        if outcome and outcome.is_failed():
            raise _cause(list(outcome.failures.values()), Path(meeting), interrupts)


def _start(folder: RunFolder, count: int, meeting: str) -> PContext:
    command = ("-m", "cil_lightning.job.worker", str(folder.path), meeting, str(os.getpid()))
    environment = {"PYTHONPATH": os.pathsep.join(path or os.getcwd() for path in sys.path)}
    arguments = {rank: (*command, str(rank)) for rank in range(count)}
    # On the main thread the launcher would replace the signal handlers by which a run saves before it stops.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(
            start_processes,
            "worker",
            sys.executable,
            arguments,
            dict.fromkeys(arguments, environment),
            DefaultLogsSpecs(meeting),
        ).result()


def _cause(failures: list[ProcessFailure], meeting: Path, interrupts: Interrupts) -> BaseException:
    """`failures` are in the order in which they were seen. The launcher stops the other workers after the first."""
    first = failures[0]
    if interrupts.received or first.exitcode in EXIT_CODES:
        return Interrupted(interrupts.received or first.exitcode - 128)
    for failure in failures:
        ended_by_launcher = failure.timestamp > first.timestamp + 1 or failure.exitcode == -signal.SIGTERM
        if failure.exitcode < 0 and (failure is first or not ended_by_launcher):
            name = failure.signal_name()
            return UserError(f"Rank {failure.local_rank} was killed by {name}, perhaps for lack of memory.")
    # The earliest report is the cause; the other ranks only lost their connection to it.
    reports = sorted(meeting.glob("*.error"))
    return UserError(
        reports[0].read_text(encoding="utf-8") if reports else f"Rank {first.local_rank} exited with {first.exitcode}."
    )
