"""Every plugin, classifier and head, from its docstrings, constructor and traits."""

import inspect
import json
from typing import Any, Literal, get_args, get_origin

from cil_lightning.classifiers import CLASSIFIERS
from cil_lightning.job.scenario_checks import DEMANDS
from cil_lightning.nets.head import HEADS
from cil_lightning.plugins import PLUGINS
from docs.generate.markup import codes, entries, facts, from_reference, link, page, text
from docs.generate.method_files import Method

INTRODUCTION = """
The [plugins](#plugins), [classifiers](#classifiers) and [heads](#heads) from which [the methods](methods.md) are made.
Settings are shown with their defaults, which a method's file may override.

A part *needs*, *supplies* or *rules out* [traits](../../cil_lightning/config/traits.py), here at its default settings.
A run is refused at start-up if neither the core nor a part meets a need, or if one part rules out a trait that another
needs or supplies.

In the formulas, z = f(x) are an image's features and z_old those under the frozen network from before the task. There
are O old classes, K new ones and C in all. CE is the cross-entropy, KD the distillation loss, and L a plugin's loss.
"""


def plugins_page(methods: list[Method]) -> str:
    blocks = [INTRODUCTION, "## Plugins", "Add one by `'+method.plugins.NAME={}'`; its settings are keys under that."]
    for name, kind in sorted(PLUGINS.items()):
        users = [one.name for one in methods if name in one.plugins]
        blocks += _entry(name, kind, [inspect.getmodule(kind).__doc__, kind.__doc__], users)
    blocks += ["## Classifiers", "Add one by `'+classifiers.NAME={}'`. The methods listed have it as their `headline`."]
    for name, kind in sorted(CLASSIFIERS.items()):
        users = [one.name for one in methods if name == one.classifier]
        blocks += _entry(name, kind, [inspect.getmodule(kind).__doc__, kind.__doc__], users)
    blocks += ["## Heads", "Choose one by `head.kind=NAME`, and give a setting as `+head.SETTING=`."]
    for name, kind in sorted(HEADS.items()):
        # They share one module, whose docstring describes none of them.
        blocks += _entry(name, kind, [kind.__doc__], [one.name for one in methods if name == one.head])
    return page("Plugin reference", "the docstrings, constructors and traits in cil_lightning", blocks)


def _entry(name: str, kind: type, docstrings: list[str | None], users: list[str]) -> list[str]:
    if not any(docstrings):
        raise ValueError(f"{name} has no docstring.")
    signature = inspect.signature(kind, eval_str=True).parameters.values()
    settings = [one for one in signature if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
    # A constructor may change the traits, so they are read from a built part where the defaults suffice for one.
    part = kind if any(one.default is one.empty for one in settings) else kind()
    source = link("Source", from_reference(f"{kind.__module__.replace('.', '/')}.py"))
    listed = {
        "Settings": ", ".join(map(_setting, settings)),
        "Needs": codes(getattr(part, "needs", ())),
        "Supplies": codes(getattr(part, "supplies", ())),
        "Rules out": codes(getattr(part, "rules_out", ())),
        "Declares": codes(name for name in DEMANDS if getattr(part, name, False) is True),
        "Methods": entries(sorted(users), "methods.md"),
    }
    return [f"### `{name}`", f"{text(' '.join(filter(None, docstrings)))} {source}", facts(listed)]


def _setting(parameter: inspect.Parameter) -> str:
    required = parameter.default is parameter.empty
    shown = f"`{parameter.name}`, required" if required else f"`{parameter.name}={_as_override(parameter.default)}`"
    if get_origin(parameter.annotation) is Literal:
        return f"{shown} (one of {codes(map(_as_override, get_args(parameter.annotation)))})"
    return shown


def _as_override(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
