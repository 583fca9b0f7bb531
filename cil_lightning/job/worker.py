"""One rank of a run that `launch` supervises."""

import os
import sys
import threading
import time
import traceback
from pathlib import Path

from cil_lightning.common.errors import UserError
from cil_lightning.common.files import write_text
from cil_lightning.common.imports import collector_paused
from cil_lightning.engine.interrupts import Interrupted, Interrupts
from cil_lightning.store.run_folder import RunFolder


def main(folder: RunFolder, meeting: Path, supervisor: int, rank: int) -> int:
    threading.Thread(target=_end_with, args=[supervisor], daemon=True).start()
    with Interrupts().listening() as interrupts:
        try:
            _train(folder, meeting, rank, interrupts)
        except Interrupted as stop:
            return stop.exit_code
        except Exception as error:
            if interrupts.received:
                return Interrupted(interrupts.received).exit_code
            message = str(error) if isinstance(error, UserError) else f"Rank {rank} failed.\n{traceback.format_exc()}"
            write_text(meeting / f"{time.time_ns()}-{rank}.error", message)
            return 1
    return 0


def _train(folder: RunFolder, meeting: Path, rank: int, interrupts: Interrupts) -> None:
    with collector_paused():
        from cil_lightning.engine.distributed.placement import Placement
        from cil_lightning.engine.distributed.ranks import join
        from cil_lightning.engine.hardware import choose_hardware
        from cil_lightning.engine.loop import TaskLoop
        from cil_lightning.scenarios.building import build_scenario
        from cil_lightning.store.ledgers import read_past

    settings = folder.read_settings()
    hardware = choose_hardware(settings)
    ranks = join(Placement(rank, hardware.processes, rank, (meeting / "rendezvous").as_uri()), bool(hardware.gpus))
    TaskLoop(settings, build_scenario(settings, read_past(folder, settings)), folder, hardware, ranks, interrupts).run()
    ranks.barrier()  # No rank leaves while another may still talk to it.


def _end_with(supervisor: int) -> None:
    """A supervisor that is killed cannot stop its workers, so each watches for that itself."""
    while os.getppid() == supervisor:
        time.sleep(0.05)
    os._exit(1)


if __name__ == "__main__":
    code = main(RunFolder(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]))
    sys.stdout.flush()
    # An orderly shutdown of the process group can hang when another rank has died.
    os._exit(code)
