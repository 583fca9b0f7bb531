"""When compiling repays its cost, and compiling that never costs a run."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch

from cil_lightning.common.errors import notice

# Compiling takes about 45 s and saves 1 ms a step or more on a large GPU.
STEPS_THAT_REPAY = 40_000


def should_compile(choice: bool | str, device: torch.device, steps: int) -> bool:
    return device.type == "cuda" and steps >= STEPS_THAT_REPAY if choice == "auto" else bool(choice)


def repeatable_backward(autocast_to: torch.dtype | None) -> AbstractContextManager:
    """Float16 may repeat a backward pass, which when compiled would have overwritten what the forward pass saved."""
    from torch._functorch import config

    return config.patch(donated_buffer=False) if autocast_to == torch.float16 else nullcontext()


class RunCompiler:
    """Compiles each function once for a run, so that later tasks reuse it. One that fails runs as it is written."""

    def __init__(self) -> None:
        # Dynamo allows a function eight variants, and would count those of a sweep's earlier jobs.
        torch.compiler.reset()
        self._compiled: dict[Callable, Callable] = {}
        self._failed: set[Callable] = set()

    def __call__(self, function: Callable) -> Callable:
        return function if function in self._failed else lambda *args, **kwargs: self._run(function, args, kwargs)

    def _run(self, function: Callable, args: tuple, kwargs: dict[str, Any]) -> Any:
        from torch._dynamo import config as dynamo
        from torch._functorch import config

        try:
            if function not in self._compiled:
                self._compiled[function] = torch.compile(function, dynamic=False)
            # Left lazy, the backward pass would be compiled within `backward`, where there is no way back.
            # By default a hook that a plugin adds in a later task would be passed over.
            with config.patch(force_non_lazy_backward_lowering=True), dynamo.patch(skip_nnmodule_hook_guards=False):
                return self._compiled[function](*args, **kwargs)
        except Exception as error:
            reason = str(error).strip().partition("\n")[0] or type(error).__name__
        result = function(*args, **kwargs)  # If the fault is the function's own, this raises it.
        self._failed.add(function)
        notice(f"{function.__name__} runs uncompiled: {reason}")
        return result
