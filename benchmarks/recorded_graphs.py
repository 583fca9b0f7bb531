"""A CPU's stand-in for CUDA graphs: it replays a step's recorded operations, and runs none of its Python."""

from collections.abc import Callable
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves


class Tape(TorchDispatchMode):
    """As a graph does, it holds on to the very tensors and Python numbers that it saw."""

    def __init__(self) -> None:
        super().__init__()
        self.calls: list[tuple] = []

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **kwargs or {})
        if func.namespace in ("aten", "c10d"):
            self.calls.append((func, args, kwargs or {}, result))
        return result


class RecordedGraphs:
    replays = 0

    def warm_up(self, run: Callable[[], object]) -> None:
        for _ in range(3):
            run()

    def record(self, run: Callable[[], object]) -> Callable[[], None]:
        with Tape() as tape:
            run()

        @torch.no_grad()
        def replay() -> None:
            self.replays += 1
            for func, args, kwargs, recorded in tape.calls:
                if func.namespace == "c10d":
                    func(*args, **kwargs)[-1].wait()
                elif not func.is_view and torch.Tag.inplace_view not in func.tags:
                    for old, new in zip(tree_leaves(recorded), tree_leaves(func(*args, **kwargs)), strict=True):
                        if isinstance(old, torch.Tensor) and new is not old:
                            old.data.copy_(new)

        return replay
