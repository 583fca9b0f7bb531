"""python -m cil_lightning [-m] [key=value ...]"""

import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from cil_lightning.cli import requeue
from cil_lightning.cli.compose import arguments
from cil_lightning.cli.compose.config_files import package_lines_read
from cil_lightning.cli.start import start
from cil_lightning.cli.sweeps import search, sweep
from cil_lightning.common.errors import UserError, notice, short_errors
from cil_lightning.config.files import CONF
from cil_lightning.engine.interrupts import Interrupted
from cil_lightning.metrics.continual import mean


def main() -> None:
    # Hydra then raises its errors, instead of printing them in its own words.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    sweep.SweepCallback.folder = None
    try:
        with short_errors(), sweep.SweepCallback.cleanup:
            _run_hydra()
    except Interrupted as stop:
        sys.exit(stop.exit_code)
    except KeyboardInterrupt:
        sys.exit(130)


def _run_hydra() -> None:
    ended = False
    try:
        with arguments.explained(sys.argv[1:]), package_lines_read():
            sys.argv[1:] = arguments.prepare(sys.argv[1:])
            hydra.main(str(CONF), "config", version_base="1.3")(_hydra_job)()
        ended = True
    except ValueError as error:
        if "No trials are completed" not in str(error):  # Optuna has no class of its own for this.
            raise
        raise UserError("Every trial failed, so the search has no winner. Their errors are above.") from None
    finally:
        _summarise_sweep(ended)


def _hydra_job(config: DictConfig) -> float | None:
    about = HydraConfig.get()
    own_folder = Path(about.runtime.output_dir)
    try:
        if config.sweep.seeds and about.mode == RunMode.MULTIRUN:
            return _mean_over_seeds(config, about, own_folder)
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


def _mean_over_seeds(config: DictConfig, about: Any, own_folder: Path) -> float | None:
    objectives = []
    for seed in config.sweep.seeds:
        one = cast(DictConfig, OmegaConf.merge(config, {"seed": seed, "sweep": {"seeds": None}}))
        overrides = search.for_seed(list(about.overrides.task), seed)
        objectives.append(start(one, about, own_folder / f"seed{seed}", overrides)[1])
    return None if None in objectives else mean(objectives)


def _summarise_sweep(ended: bool) -> None:
    folder = sweep.SweepCallback.folder
    if folder and folder.is_dir() and requeue.is_first_rank():
        from cil_lightning.reporting.comparison import compare
        from cil_lightning.reporting.tables import terminal_text

        locations = sweep.sweep_locations(folder)
        print(f"\n{terminal_text(compare(locations))}")
        print(f"\nFor figures and a page: python -m cil_lightning.report {shlex.join(map(str, locations))}")
        if ended and (config := sweep.SweepCallback.search) and (folder / "optimization_results.yaml").exists():
            print(f"\n{search.winner_text(folder, sys.argv[1:], config)}")
