"""When compiling repays its cost, and compiling that never costs a run."""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch

from cil_lightning.errors import notice

# Compiling takes about 45 s and saves 1 ms a step or more on a large GPU.
STEPS_THAT_REPAY = 40_000


def should_compile(choice: bool | str, device: torch.device, steps: int) -> bool:
    return device.type == "cuda" and steps >= STEPS_THAT_REPAY if choice == "auto" else bool(choice)


@cache
def compiled(function: Callable) -> Callable:
    """One compiled function for the whole process, so that later tasks reuse it."""
    fast: Callable = torch.compile(function, dynamic=False)

    def call(*args: Any, **kwargs: Any) -> Any:
        nonlocal fast
        try:
            return fast(*args, **kwargs)
        except torch._dynamo.exc.TorchDynamoException as error:
            notice(f"{function.__name__} runs uncompiled: {str(error).strip().splitlines()[0]}")
            fast = function
            return fast(*args, **kwargs)

    return call
