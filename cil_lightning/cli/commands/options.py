"""The options that all commands share which rebuild a stored run's network."""

import argparse
from pathlib import Path
from typing import Any


def add_model_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of the commands that use a run's classifier."""
    parser.add_argument("--classifier", help="default: the run's headline")
    parser.add_argument("--unfinished", action="store_true", help="use a stopped run's last finished task")
    add_code_options(parser)


def add_task_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--task", type=int, metavar="K", help="the images' task, from 1, for a run with scenario=task")


def model_options(options: argparse.Namespace) -> dict[str, Any]:
    """Those options as the arguments of `load`."""
    return {name: getattr(options, name) for name in ("classifier", "trust_code", "config_dir", "unfinished")}


def add_code_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--trust-code", action="store_true", help="import the code that the run names")
    parser.add_argument("--config-dir", type=Path, metavar="DIR", help="where that code is, if it has moved")
