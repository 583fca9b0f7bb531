"""`make test` gives the costliest checks to methods that use every part between them. `make test-all` skips none."""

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


COVERING_METHODS = covering(DISTINCT_METHODS)


def thorough(*values):
    return pytest.param(*values, marks=pytest.mark.thorough)


def tiered(methods, usual=COVERING_METHODS):
    return [method if method in usual else thorough(method) for method in methods]
