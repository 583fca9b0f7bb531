"""python -m cil_lightning [-m] [key=value ...]"""

import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from cil_lightning.cli import arguments, requeue, sweep
from cil_lightning.cli.start import start
from cil_lightning.engine.saving.interrupts import Interrupted
from cil_lightning.errors import notice, short_errors


def main() -> None:
    sys.argv[1:] = arguments.prepare(sys.argv[1:])
    # Hydra then raises its errors, instead of printing them in its own words.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    sweep.SweepCallback.folder = None
    with short_errors():
        try:
            with arguments.explained(sys.argv[1:]):
                hydra.main(str(arguments.CONF), "config", version_base="1.3")(_hydra_job)()
        except Interrupted as stop:
            sys.exit(stop.exit_code)
        except KeyboardInterrupt:
            sys.exit(130)
        finally:
            _summarise_sweep()


def _hydra_job(config: DictConfig) -> float | None:
    about = HydraConfig.get()
    own_folder = Path(about.runtime.output_dir)
    try:
        return start(config, about, own_folder)[1]
    except Exception as error:
        if about.mode == RunMode.MULTIRUN:
            notice(f"Job {about.job.num} failed: {error}")
            raise
        with short_errors():  # Exiting here spares the user Hydra's own line about the error.
            raise
    finally:
        if own_folder != Path.cwd():
            with suppress(OSError):
                own_folder.rmdir()  # only if nothing was put there


def _summarise_sweep() -> None:
    folder = sweep.SweepCallback.folder
    if folder and folder.is_dir() and requeue.is_first_rank():
        from cil_lightning.reporting.comparison import compare
        from cil_lightning.reporting.tables import terminal_text

        locations = sweep.sweep_locations(folder)
        print(f"\n{terminal_text(compare(locations))}")
        print(f"\nFor figures and a page: python -m cil_lightning.report {shlex.join(map(str, locations))}")
