"""Training from a script or a notebook."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import open_dict

from cil_lightning.cli.compose import arguments
from cil_lightning.cli.compose.config_files import package_lines_read
from cil_lightning.cli.start import start
from cil_lightning.common.errors import UserError
from cil_lightning.common.seeds import streams_kept
from cil_lightning.config.files import CONF
from cil_lightning.engine.interrupts import Interrupted
from cil_lightning.store.run_folder import RunFolder
from cil_lightning.upkeep.predictor import Predictor, load


class Run:
    """A run that `run` has made. It also serves as its folder's path."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def results(self) -> dict[str, Any]:
        """results.json."""
        return RunFolder(self.path).read_results()

    @cached_property
    def predictor(self) -> Predictor:
        # The caller named this run's code, or has already trusted it.
        return load(self.path, trust_code=True)

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"


def run(*overrides: str, config_dir: str | os.PathLike[str] | None = None) -> Run:
    """Train as `python -m cil_lightning` does with those arguments. Bad input raises UserError."""
    given = _with_config_dir(overrides, config_dir)
    threads = torch.get_num_threads()
    try:
        with arguments.explained(given), package_lines_read(), _own_hydra(), streams_kept():
            config = compose("config", given, return_hydra_config=True)
            own_folder = Path(config.hydra.run.dir).absolute()
            config.hydra.runtime.output_dir, config.hydra.job.num = str(own_folder), 0
            HydraConfig.instance().set_config(config)
            about = HydraConfig.get()
            with open_dict(config):
                del config["hydra"]
            return Run(start(config, about, own_folder)[0].path)
    except Interrupted as stop:
        raise (KeyboardInterrupt() if stop.number == signal.SIGINT else SystemExit(stop.exit_code)) from None
    finally:
        torch.set_num_threads(threads)


def _with_config_dir(overrides: tuple[str, ...], folder: str | os.PathLike[str] | None) -> list[str]:
    given, words = [], iter(overrides)
    for word in words:
        if not isinstance(word, str):
            raise UserError(f'run takes each override as a string of its own, such as "method=wa", not {word!r}.')
        if word.partition("=")[0] in ("--config-dir", "-cd"):
            folder = word.partition("=")[2] or next(words, "")
        elif word.startswith("-") or word == "hydra.mode=MULTIRUN":
            raise UserError(f"run makes one run and does not take {word}. For a sweep, call it in a loop.")
        elif "=" in word or word.startswith("~"):
            given.append(word)
        else:
            raise UserError(f"'{word}' is not a valid key=value.")
    if folder is not None:
        if not Path(folder).is_dir():
            raise UserError(f"The config directory {folder} does not exist.")
        given.append(f"hydra.searchpath=[{arguments.as_text(f'file://{Path(folder).absolute()}')}]")
    return arguments.prepare(given)


@contextmanager
def _own_hydra() -> Iterator[None]:
    """The caller may be a Hydra application itself."""
    theirs, their_config = GlobalHydra.instance().hydra, HydraConfig.instance().cfg
    GlobalHydra.instance().clear()
    try:
        with initialize_config_dir(str(CONF), version_base="1.3"):
            yield
    finally:
        GlobalHydra.instance().hydra, HydraConfig.instance().cfg = theirs, their_config
