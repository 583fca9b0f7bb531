"""The classifiers that a run also scores, unasked, where they apply."""

from collections.abc import Collection, Mapping
from typing import Any

from cil_lightning import Trait


def with_companions(
    entries: Mapping[str, dict[str, Any]], supplied: Collection[str], has_exemplars: bool
) -> dict[str, dict[str, Any]]:
    """`entries` are the settings' classifiers, and `supplied` the traits that the plugins supply."""
    entries = dict(entries)
    if "head" in entries and Trait.CORRECTION in supplied:
        entries.setdefault("head_uncorrected", {})
    if has_exemplars and "_target_" not in entries.get("nearest_mean", {}):
        entries["nearest_mean"] = {"from_memory": True, **entries.get("nearest_mean", {})}
    return entries
