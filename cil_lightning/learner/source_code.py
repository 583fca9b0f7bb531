"""Identifies a part's code, so that a report tells runs from before and after it changed."""

import ast
import inspect
import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import ExtensionFileLoader, PathFinder
from importlib.util import module_from_spec, resolve_name
from pathlib import Path
from types import ModuleType

from cil_lightning.common.files import digest
from cil_lightning.config.files import PACKAGE

# Their versions are recorded, and their imports would take seconds to follow.
LIBRARIES = ("torch", "torchvision", "timm", "transformers")


REVISIONS = PACKAGE / "plugins" / "revisions.json"


def plugin_code(name: str, kind: type) -> str:
    """A built-in plugin's revision, which rises only when its results change. Any other code has a digest.

    So does a built-in plugin whose file a user has edited, since that may have changed its results.
    """
    found, shipped = code_of(kind), _revisions().get(name, {})
    return f"revision {shipped['revision']}" if shipped.get("digest") == found else found


def code_of(kind: object) -> str:
    module = inspect.getmodule(kind)
    return code_digest(module) if module else "unknown"


@cache
def _revisions() -> dict[str, dict[str, object]]:
    return json.loads(REVISIONS.read_text(encoding="utf-8"))


@cache  # The file may change during a sweep, but the code that was imported does not.
def code_digest(start: ModuleType) -> str:
    """A digest of a module and of its author's modules that it imports. Comments and formatting do not count."""
    codes: dict[str, str] = {}
    waiting, package = [start], start.__name__.partition(".")[0]
    while waiting:
        if (module := waiting.pop()).__name__ in codes:
            continue
        codes[module.__name__] = ""
        with suppress(OSError, SyntaxError, ValueError, ImportError):
            tree = ast.parse(Path(getattr(module, "__file__", None) or "").read_bytes())
            codes[module.__name__] = ast.unparse(tree)
            waiting += [
                other for other in _imported(module, tree) if _is_the_users(other, package) or _are_kin(other, start)
            ]
    return digest(codes)[:8]


def _imported(module: ModuleType, tree: ast.Module) -> Iterator[ModuleType]:
    for node in ast.walk(tree):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import | ast.ImportFrom) else []
        if isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), module.__package__)
            names = [base, *(f"{base}.{name}" for name in names)]
        yield from filter(None, map(_module, names))


def _module(name: str) -> ModuleType | None:
    """The module, or one that stands for its source if a function has yet to import it. No code is run."""
    if name in sys.modules:
        return sys.modules[name]
    package = name.rpartition(".")[0]
    folders = vars(_module(package) or object).get("__path__", ()) if package else None
    with suppress(KeyError):  # A folder without __init__.py needs its parent imported.
        if (spec := PathFinder.find_spec(name, folders)) and not isinstance(spec.loader, ExtensionFileLoader):
            return module_from_spec(spec)
    return None


def _is_the_users(module: ModuleType, package: str) -> bool:
    file, top = Path(getattr(module, "__file__", None) or PACKAGE), module.__name__.partition(".")[0]
    installed = top in sys.stdlib_module_names or bool({"site-packages", "dist-packages"} & set(file.parts))
    return not file.is_relative_to(PACKAGE) and top not in LIBRARIES and (top == package or not installed)


def _are_kin(module: ModuleType, start: ModuleType) -> bool:
    """Whether both lie in one family of built-in plugins."""
    return module.__package__ == start.__package__ and start.__name__.startswith("cil_lightning.plugins.")
