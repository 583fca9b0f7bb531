"""Starts one worker process for each device, and sees that they all end together."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from cil_lightning.common.errors import UserError
from cil_lightning.engine.hardware import Hardware
from cil_lightning.engine.interrupts import EXIT_CODES, OUT_OF_TIME, SECONDS_TO_SAVE, Interrupted, Interrupts
from cil_lightning.store.run_folder import RunFolder


def run_workers(folder: RunFolder, hardware: Hardware, interrupts: Interrupts) -> None:
    """Workers know nothing of Hydra, so they cannot replay a sweep. They read the run's folder."""
    interrupts.deferring = True
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(path or os.getcwd() for path in sys.path)}
    with tempfile.TemporaryDirectory() as meeting:
        command = [sys.executable, "-m", "cil_lightning.job.worker", str(folder.path), meeting]
        workers = [
            # A worker ends when its standard input closes, so none outlives a killed supervisor.
            subprocess.Popen([*command, str(rank)], stdin=subprocess.PIPE, env=environment)
            for rank in range(hardware.processes)
        ]
        try:
            _wait(workers, interrupts)
            codes = [worker.poll() for worker in workers]
        finally:
            for worker in workers:
                worker.kill()
                worker.communicate()
        if codes == [0] * len(workers):
            return
        stops = [code - 128 for code in codes if code and code in EXIT_CODES]
        if interrupts.received or stops:
            raise Interrupted(interrupts.received or (OUT_OF_TIME if OUT_OF_TIME in stops else stops[0]))
        for rank, code in enumerate(codes):
            if code and code < 0:
                raise UserError(f"Rank {rank} was killed by {signal.Signals(-code).name}, perhaps for lack of memory.")
        # The earliest report is the cause; the others only lost their peer.
        reports = sorted(Path(meeting).glob("*.error"))
        raise UserError(reports[0].read_text(encoding="utf-8") if reports else f"The ranks exited with {codes}.")


def _wait(workers: list[subprocess.Popen], interrupts: Interrupts) -> None:
    deadline = None
    while None in (codes := [worker.poll() for worker in workers]):
        stopping = interrupts.received or EXIT_CODES & set(codes)
        if stopping and deadline is None:
            deadline = time.monotonic() + SECONDS_TO_SAVE
            # On Windows this would kill them unsaved, and the console's Ctrl-C has reached them already.
            for worker in workers if sys.platform != "win32" else ():
                worker.terminate()
        if (any(codes) and not stopping) or (deadline and time.monotonic() > deadline):
            return
        time.sleep(0.05)
