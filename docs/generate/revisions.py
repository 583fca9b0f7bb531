"""Keeps the digest of each built-in plugin's code beside its revision."""

import json

from cil_lightning.learner.source_code import REVISIONS, code_of
from cil_lightning.plugins import PLUGINS


def revisions_file() -> str:
    """The revisions stay as they are. Whoever changes a plugin's results raises its number by hand."""
    known = json.loads(REVISIONS.read_text(encoding="utf-8"))
    entries = {
        name: {"revision": known.get(name, {}).get("revision", 1), "digest": code_of(kind)}
        for name, kind in sorted(PLUGINS.items())
    }
    return json.dumps(entries, indent=2) + "\n"
