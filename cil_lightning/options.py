"""The options that all commands share which rebuild a stored run's network."""

import argparse
from pathlib import Path


def add_code_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--trust-code", action="store_true", help="import the code that the run names")
    parser.add_argument("--config-dir", type=Path, metavar="DIR", help="where that code is, if it has moved")
