"""A quicker import of torch and Lightning."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """They make many objects and little garbage, and looking for it takes a quarter of their import."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
