"""Errors that are shown as a short message, and helpers that word them."""

import io
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType

from cil_lightning.common.text import visible


class UserError(Exception):
    """An error that the user can fix, shown without a traceback. Its message gives the cause and the cure."""


class NotTheSameNetwork(UserError):
    """A rebuilt network is not the one that a run stored."""

    def __init__(self, sign: str) -> None:
        super().__init__(sign)
        self.sign = sign

    def __str__(self) -> str:
        return (
            f"The rebuilt network is not the one that the run stored: {self.sign}. Has code that the run names "
            "changed since, or does a plugin change the network outside `begin_task`?"
        )


class Diverged(UserError):
    """Raised on every rank at the same step."""

    @classmethod
    def in_task(cls, index: int, rate_key: str, terms: Iterable[str] = ()) -> "Diverged":
        """`terms` are those that are not finite."""
        where = f", in {shortlist(terms)}" if terms else ""
        return cls(
            f"The loss stopped being finite in task {index + 1}{where}. Lower {rate_key}, or set "
            "trainer.gradient_clip_val. To find a fault in a term of your own, set trainer.detect_anomaly=true."
        )


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known word, or else lists them."""
    known = sorted(known)
    if nearest := get_close_matches(word, known, n=1):
        return f"Did you mean '{visible(nearest[0])}'?"
    return f"Choose from: {shortlist(known, 120)}." if known else ""


def shortlist(names: Iterable[object], most: int = 10) -> str:
    """The names with commas between them, cut off after `most`."""
    texts = [visible(str(name)) for name in names]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most} more" if len(texts) > most else "")


def is_text(name: str) -> bool:
    """False for a file's name or an argument whose bytes are not UTF-8."""
    return not re.search("[\ud800-\udfff]", name)


def notice(message: str) -> None:
    """Tell the user something, on standard error."""
    print(message, file=sys.stderr, flush=True)


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise UserError(f'{module} is not installed. In the checkout, run: pip install ".[{extra}]"') from error


@contextmanager
def short_errors() -> Iterator[None]:
    """End a command without a traceback when the fault lies in its input or its files."""
    # A file's name need not be text in the terminal's encoding.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        yield
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
    except (MemoryError, RuntimeError) as error:
        # On the host, torch has no class of its own for this.
        if isinstance(error, RuntimeError) and "can't allocate memory" not in str(error):
            raise
        sys.exit(f"Error: the memory does not suffice. Lower the sizes that the command sets. {error}")
