"""Marks the pure, fixed-shape functions that the engine may hand to a compiler."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")
Compiler = Callable[[Callable], Callable]

_compiler: ContextVar[Compiler | None] = ContextVar("compiler", default=None)


def compilable(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a pure function of fixed shapes for `speed.compile`. Marked functions must not call each other."""

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        compiler = _compiler.get()
        return (compiler(function) if compiler else function)(*args, **kwargs)

    return call


@contextmanager
def compiling(compiler: Compiler | None) -> Iterator[None]:
    token = _compiler.set(compiler)
    try:
        yield
    finally:
        _compiler.reset(token)
