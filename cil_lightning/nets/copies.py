"""Copies of a network that share no weights with it, even through forward hooks."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from types import CellType, FunctionType, MethodType
from typing import Any, TypeVar

from torch import Tensor, nn

M = TypeVar("M", bound=nn.Module)


def independent_copy(module: M, run: Callable[[M], object]) -> M:
    """`deepcopy` shares functions, so a hook would go on calling the original's adapter as that trains.

    Hooks that only watch stay shared, as they report to their owner. `run` makes a pass, which shows which those are.
    """
    memo: dict[int, Any] = {}
    copy = deepcopy(module, memo)
    places = list(_functions(copy))
    changing: set[FunctionType] = set()

    def watched(function: FunctionType) -> Callable:
        def call(*args: Any, **kwargs: Any) -> Any:
            if (result := function(*args, **kwargs)) is not None:
                changing.add(function)
            return result

        return call

    for owner, key, function in places:
        owner[key] = watched(function)
    if places:
        run(copy)
    for owner, key, function in places:
        owner[key] = _rebound(function, memo) if function in changing else function
    return copy


def _functions(module: nn.Module) -> Iterator[tuple[dict[Any, Any], Any, FunctionType]]:
    for layer in module.modules():
        for owner in (layer._forward_pre_hooks, layer._forward_hooks, vars(layer)):
            for key, value in owner.items():
                if isinstance(value, FunctionType) and (isinstance(key, int) or key == "forward"):
                    yield owner, key, value


def _rebound(function: FunctionType, memo: dict[int, Any]) -> FunctionType:
    def copied(value: Any) -> Any:
        return deepcopy(value, memo) if isinstance(value, nn.Module | Tensor | MethodType) else value

    cells = tuple(CellType(copied(cell.cell_contents)) for cell in function.__closure__ or ())
    defaults = tuple(map(copied, function.__defaults__ or ()))
    rebound = FunctionType(function.__code__, function.__globals__, function.__name__, defaults, cells)
    rebound.__kwdefaults__ = {name: copied(value) for name, value in (function.__kwdefaults__ or {}).items()}
    return rebound
