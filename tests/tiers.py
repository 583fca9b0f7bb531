"""`make test` gives the costliest checks to methods that use every part between them. `make test-all` skips none."""

import pytest
import yaml

from cil_lightning.config.files import CONF
from cil_lightning.plugins import PLUGINS
from tests.support import DISTINCT_METHODS


def file_of(method):
    return yaml.safe_load((CONF / "method" / f"{method}.yaml").read_text(encoding="utf-8"))


def parts_of(method):
    values = file_of(method)
    classifiers = [name for name, options in values.get("classifiers", {}).items() if options is not None]
    return {*values["method"].get("plugins", ()), *classifiers, values.get("head", {}).get("kind", "linear")}


def one_for_each_first_task(methods):
    """Methods that differ only in what acts later have one first task."""

    def first_task(method):
        values = file_of(method)
        plugins = values["method"].get("plugins", {}).items()
        acting = {name: options for name, options in plugins if PLUGINS[name].shapes_first_task}
        return repr([acting, *(value for key, value in values.items() if key not in ("about", "method", "memory"))])

    return sorted({first_task(method): method for method in sorted(methods)}.values())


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
