"""Looking into a network: its modes, its layers' outputs, and the layers at which its stages end."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from lightning_utilities import apply_to_collection
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode


@contextmanager
def evaluating(module: nn.Module) -> Iterator[None]:
    """Evaluation mode without gradients. Each layer's own mode comes back afterwards."""
    training = [layer for layer in module.modules() if layer.training]
    for layer in training:
        layer.training = False
    try:
        with torch.no_grad():
            yield
    finally:
        for layer in training:
            layer.training = True


@contextmanager
def recording(layers: Mapping[str, nn.Module], outputs: dict[str, Any]) -> Iterator[None]:
    """Puts each layer's latest output into `outputs`, as a float32 copy that no later in-place layer changes."""

    def keep(name: str, layer: nn.Module, inputs: Any, output: Any) -> None:
        outputs[name] = output.to(torch.float32, copy=True) if isinstance(output, Tensor) else output

    with ExitStack() as hooks:
        for name, layer in layers.items():
            hooks.enter_context(layer.register_forward_hook(partial(keep, name)))
        yield


def is_hooked(*modules: nn.Module) -> bool:
    layers = (layer for module in modules for layer in module.modules())
    return any(one._forward_hooks or one._forward_pre_hooks or "forward" in vars(one) for one in layers)


def stage_ends(backbone: nn.Module, images: Tensor) -> list[str]:
    """For each size of map, the last block that puts it out."""
    outputs: dict[str, Any] = {}
    with evaluating(backbone), recording(dict(blocks(backbone)), outputs):
        backbone(images)
    maps = {name: one for name, one in outputs.items() if isinstance(one, Tensor) and one.ndim == 4}
    return list({one.shape[2:]: name for name, one in maps.items() if one.shape[2] > 1}.values())


def blocks(module: nn.Module, prefix: str = "") -> Iterator[tuple[str, nn.Module]]:
    for name, child in module.named_children():
        if isinstance(child, nn.Sequential | nn.ModuleList):
            yield from blocks(child, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", child


class Through:
    """A forward hook that `deepcopy` points at the copy's own extension."""

    def __init__(self, module: nn.Module) -> None:
        self.module = module

    def __call__(self, layer: nn.Module, inputs: Any, output: Any) -> Any:
        return self.module(output)


def bare_hooks(layer: nn.Module) -> set[int]:
    """The ids of the functions that reach into a layer's forward pass, other than those of attached modules."""
    functions = [*layer._forward_hooks.values(), *layer._forward_pre_hooks.values(), vars(layer).get("forward")]
    return {id(one) for one in functions if one is not None and not isinstance(one, Through)}


def parameters_used(run: Callable[[], object]) -> set[nn.Parameter]:
    """The parameters that go into any of torch's operations while `run` is called."""
    used: set[nn.Parameter] = set()

    class Noting(TorchFunctionMode):
        def __torch_function__(self, func: Callable, types: Any, args: tuple = (), kwargs: Any = None) -> Any:
            apply_to_collection([args, kwargs], nn.Parameter, used.add)
            return func(*args, **(kwargs or {}))

    with Noting():
        run()
    return used
