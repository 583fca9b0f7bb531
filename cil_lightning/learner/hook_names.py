"""A misspelt hook is never called, and the run would give its baseline's figures under the new method's name."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches

from cil_lightning.core.plugin import Plugin

HOOKS = ["check", *(name for name, member in vars(Plugin).items() if callable(member) and not name.startswith("_"))]
# What other frameworks call them.
SYNONYMS = {"before_task": "begin_task", "after_task": "end_task"}


def unused_hook_lines(plugins: Mapping[str, Plugin]) -> Iterator[str]:
    for name, plugin in plugins.items():
        kind = type(plugin)
        absent = [hook for hook in HOOKS if getattr(kind, hook) is getattr(Plugin, hook)]
        for member in (one for one in dir(kind) if not hasattr(Plugin, one) and not one.startswith("_")):
            near = get_close_matches(SYNONYMS.get(member, member), absent, n=1, cutoff=0.8)
            if near and callable(getattr(kind, member)):
                yield f"Warning: the plugin {name} has `{member}`, which is no hook. Did you mean `{near[0]}`?"
        if absent == HOOKS and not (plugin.needs or plugin.supplies):
            yield f"Warning: the plugin {name} has none of the hooks, so it does nothing: {', '.join(HOOKS)}."
