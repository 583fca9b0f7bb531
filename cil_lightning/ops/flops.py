"""Counts floating-point operations by the formulas of torch's counter: matrix products, convolutions and attention."""

from typing import Any

import torch
from torch.utils import flop_counter
from torch.utils._python_dispatch import TorchDispatchMode

aten = torch.ops.aten
# torch has formulas only for a GPU's kernels of attention.
FORMULAS = flop_counter.flop_registry | {
    aten._scaled_dot_product_flash_attention_for_cpu: lambda *inputs, **_: flop_counter.sdpa_flop_count(
        *(one.shape for one in inputs[:3])
    ),
    aten._scaled_dot_product_flash_attention_for_cpu_backward: lambda *inputs, **_: (
        flop_counter.sdpa_backward_flop_count(*(one.shape for one in inputs[:4]))
    ),
}


class FlopCount(TorchDispatchMode):
    """Unlike `FlopCounterMode` it hooks no module and decomposes no operation, so a real step may run under it."""

    def __init__(self) -> None:
        super().__init__()
        self.total = 0

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if formula := FORMULAS.get(func.overloadpacket):
            self.total += formula(*args, **(kwargs or {}), out_val=result)
        return result
