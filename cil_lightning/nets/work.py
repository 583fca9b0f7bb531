"""Counts the images that pass through a network outside the steps, which a task's FLOPs include."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_passes: ContextVar[list[int] | None] = ContextVar("passes", default=None)


@contextmanager
def counting_passes() -> Iterator[list[int]]:
    """Gives a list whose sum is the forward passes of single images inside. An inner count hides them from an outer."""
    passes: list[int] = []
    token = _passes.set(passes)
    try:
        yield passes
    finally:
        _passes.reset(token)


def note_passes(images: int, with_gradients: bool = False) -> None:
    """A backward pass costs two forward ones."""
    if (passes := _passes.get()) is not None:
        passes.append(images * (3 if with_gradients else 1))
