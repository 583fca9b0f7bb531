"""Float32 that is float32. By default cuDNN rounds a convolution's inputs to TF32's ten bits of mantissa."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch


@contextmanager
def full_float32() -> Iterator[None]:
    """Autocast's bfloat16 is not affected. The caller's own choices come back afterwards."""
    backends: Any = torch.backends
    kinds = (backends.cudnn.conv, backends.cudnn.rnn, backends.cuda.matmul, backends.mkldnn.matmul)
    earlier = [kind.fp32_precision for kind in kinds]
    convolutions, _, on_gpu, on_cpu = earlier
    # torch also has older switches, which its compiler still reads, and raises where the two sets disagree.
    _set_older_switches(False, "highest")
    for kind in kinds:
        kind.fp32_precision = "ieee"
    try:
        yield
    finally:
        products = "medium" if on_cpu == "bf16" else "high" if on_gpu == "tf32" else "highest"
        _set_older_switches(convolutions == "tf32", products)
        for kind, precision in zip(kinds, earlier, strict=True):
            kind.fp32_precision = precision


def _set_older_switches(tf32_convolutions: bool, products: str) -> None:
    torch.backends.cudnn.allow_tf32 = tf32_convolutions
    torch.set_float32_matmul_precision(products)
