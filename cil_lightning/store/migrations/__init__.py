"""Brings what any release stored to today's full shape, so that no other code knows an earlier format.

Format 1 is release b3fd046's and format 2 is 0dda5e5's. Each has a module that takes it one step on, with literal
values: a migration never reads today's defaults, or changing one would change a stored run.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cil_lightning.common.errors import UserError
from cil_lightning.common.files import check_version
from cil_lightning.store.migrations import v1, v2
from cil_lightning.store.migrations.filling import Content, Neighbours

FORMAT_VERSION = 3

# For each kind of file, the step from each format. The JSON files of both releases say 1.
STEPS: dict[str, dict[int, Callable[[Content, Path, Neighbours], None]]] = {
    "config": {1: v1.config, 2: v2.config},
    "results": {2: v2.results},
    "provenance": {2: v2.provenance},
    "checkpoint": {1: v1.checkpoint, 2: v2.checkpoint},
}


def migrate(kind: str, content: Any, file: Path, neighbours: Neighbours) -> Content:
    """Check the version of a file's content, and complete that content in place. Its `format_version` stays."""
    stored_as = check_version(content, file, FORMAT_VERSION)["format_version"]
    with _damage_named(file):
        for version, step in STEPS[kind].items():
            if version >= stored_as:
                step(content, file, neighbours)
    return content


@contextmanager
def _damage_named(file: Path) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError, ZeroDivisionError) as error:
        raise UserError(f"{file} is damaged: it is not as its release wrote it ({error!r}).") from error
