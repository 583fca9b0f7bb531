"""The faster memory layout, without the one convolution that a CPU gets wrong in it."""

from functools import partial

import torch
from torch import Tensor, nn

WIDEST_VECTOR = 16  # channels, on AVX-512


def to_channels_last(backbone: nn.Module) -> nn.Module:
    """A strided 1×1 convolution of few channels takes its stride beforehand, which is the same arithmetic.

    Otherwise its gradient is wrong, or corrupts memory: github.com/uxlfoundation/oneDNN/issues/6035.
    """
    for layer in backbone.modules():
        if isinstance(layer, nn.Conv2d) and _is_affected(layer):
            layer.register_forward_pre_hook(partial(_subsampled, layer.stride))
            layer.stride = (1, 1)
    return backbone.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def _is_affected(layer: nn.Conv2d) -> bool:
    pointwise = layer.kernel_size == (1, 1) and layer.padding == (0, 0)
    return pointwise and layer.stride != (1, 1) and layer.in_channels // layer.groups < WIDEST_VECTOR


def _subsampled(stride: tuple[int, ...], layer: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    return inputs[0][:, :, :: stride[0], :: stride[1]]
