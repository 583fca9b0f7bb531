"""`make test` runs the unmarked tests, `make test-slow` the slow ones, and only `make test-all` the thorough ones."""

import pytest
import yaml

from cil_lightning.config.files import CONF
from tests.support import DISTINCT_METHODS


def parts_of(method):
    values = yaml.safe_load((CONF / "method" / f"{method}.yaml").read_text(encoding="utf-8"))
    classifiers = [name for name, options in values.get("classifiers", {}).items() if options is not None]
    return {*values["method"].get("plugins", ()), *classifiers, values.get("head", {}).get("kind", "linear")}


def covering(methods):
    chosen, parts = [], {method: parts_of(method) for method in methods}
    while any(parts.values()):
        chosen.append(best := max(parts, key=lambda method: len(parts[method])))
        parts = {method: own - parts[best] for method, own in parts.items()}
    return sorted(chosen)


# These use every part between them.
COVERING_METHODS = covering(DISTINCT_METHODS)
# These have later stages, a reservoir, a growing network, a wrapped backbone, drift, extra outputs, and no steps.
BY_MECHANISM = ("eeil", "derpp", "der", "l2p", "ldc", "fcs", "frozen")


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def thorough(*values):
    return pytest.param(*values, marks=pytest.mark.thorough)


def first_in_ci(count, cases):
    """For a slow test's cases: all but the first few are thorough."""
    return [*cases[:count], *map(thorough, cases[count:])]


def tiered(methods, quick, in_ci):
    return [method if method in quick else (slow if method in in_ci else thorough)(method) for method in methods]
