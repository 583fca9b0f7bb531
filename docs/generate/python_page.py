"""The public Python names, from their signatures and the first paragraph of their docstrings."""

import inspect
from types import ModuleType

import cil_lightning
from cil_lightning import ops
from docs.generate.markup import from_reference, link, page, table, text

INTRODUCTION = """
These are the names that a program or a part of your own may import. The built-in plugins and classifiers use no others.
[Your own method](../your-own-method.md) and [your own network](../your-own-network.md) list the members of the classes.
"""
ALIASES = {
    "Embedding": "The type of a function from features to the space in which some statistics are kept.",
    "Estimator": "The type of a function from an `Embedding` to a `Move`.",
    "Traits": "The type of `needs`, `supplies` and `rules_out`.",
}


def python_page() -> str:
    blocks = [INTRODUCTION]
    for module in (cil_lightning, ops):
        rows = [_row(module, name) for name in sorted(module.__all__, key=str.lower) if name != "ops"]
        blocks += [f"## `{module.__name__}`", table(["Name", "Meaning"], rows)]
    return page("Python reference", "the docstrings in cil_lightning", blocks)


def _row(module: ModuleType, name: str) -> list[str]:
    if name in ALIASES:
        return [f"`{name}`", ALIASES[name]]
    member = getattr(module, name)
    arguments = f"({', '.join(inspect.signature(member).parameters)})" if inspect.isfunction(member) else ""
    source = from_reference(f"{member.__module__.replace('.', '/')}.py")
    return [link(f"`{name}{arguments}`", source), text(member.__doc__.partition("\n\n")[0])]
