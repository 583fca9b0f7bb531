"""A GPU for machines without one. CPU storages are marked as on the card, and CUDA's rules are applied to them.

As CUDA would, it raises on mixing devices, and warns of waiting for the card in a step that is to be captured.
It runs no kernel of CUDA's, so it says nothing of speed or of real graphs.
"""

import gc
import warnings
from contextlib import ExitStack, contextmanager, nullcontext
from unittest import mock

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from cil_lightning.engine.step import capture

CARD, HOST = torch.device("cuda", 0), torch.device("cpu")
READS_BACK = {"item", "tolist", "nonzero", "unique", "__bool__", "__int__", "__float__", "tensor", "new_tensor"}
CROSSES_DEVICES = {"copy_", "backward", "__set__", "_has_compatible_shallow_copy_type"}


def on_card(tensor):
    return getattr(tensor.untyped_storage(), "on_card", False)


def tensors_in(*values):
    """By hand, since pytree would take most of a run's time."""
    found = []
    for value in values:
        if isinstance(value, Tensor):
            found.append(value)
        elif isinstance(value, (list, tuple, dict)):
            found += tensors_in(*(value.values() if isinstance(value, dict) else value))
    return found


def placed(value, card):
    for tensor in tensors_in(value):
        tensor.untyped_storage().on_card = card
    return value


def bytes_on_card():
    """Garbage counts until it is collected, as on a real card."""
    with torch._C.DisableTorchFunction():
        dense = [one for one in gc.get_objects() if type(one) in (Tensor, torch.nn.Parameter) and one.is_cpu]
        storages = [tensor.untyped_storage() for tensor in dense if on_card(tensor)]
    return sum({storage.data_ptr(): storage.nbytes() for storage in storages}.values())


class CudaRules(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.may_wait, self.captures = True, 0

    def __torch_function__(self, func, types, args=(), kwargs=None):
        name, kwargs = getattr(func, "__name__", ""), dict(kwargs or {})
        if name == "__get__" and func.__self__.__name__ in ("device", "is_cuda") and on_card(args[0]):
            return {"device": CARD, "is_cuda": True}[func.__self__.__name__]
        if func is torch.device or name == "_parse_to":
            return func(*args, **kwargs)
        if name == "pin_memory":
            return args[0].clone()
        if name in ("to", "cpu", "cuda"):
            return self.move(args[0], args[1:] if name == "to" else (name,), kwargs)
        card = self.check_operands(name, args, kwargs)
        if kwargs.get("device") is not None and torch.device(kwargs["device"]).type != "meta":
            card, kwargs["device"] = torch.device(kwargs["device"]).type == "cuda", HOST
        if card and kwargs.get("generator") is not None:
            raise RuntimeError(f"{name} was given the host's generator for a tensor on the card")
        if card and name in ("numpy", "__array__"):
            raise TypeError("A tensor on the card cannot become a NumPy array")
        if card and name in READS_BACK:
            self.wait(name)
        result = func(*args, **kwargs)
        return placed(result, True) if card and name != "copy_" else result

    def check_operands(self, name, args, kwargs):
        """Whether the operation runs on the card. A host tensor without dimensions passes as a number."""
        operands, indexing = tensors_in(args, kwargs), name in ("__getitem__", "__setitem__")
        if name == "__deepcopy__":
            operands = [args[0]]  # The other argument is whatever has been copied so far.
        if name == "__setitem__" and not on_card(args[0]):
            operands = tensors_in(args[:2])  # The value is copied to the host.
        if not any(map(on_card, operands)):
            return False
        from_host = any(tensor.ndim and not on_card(tensor) for tensor in operands)
        if from_host and name not in CROSSES_DEVICES and not (indexing and on_card(args[0])):
            raise RuntimeError(f"Expected all tensors to be on the same device, in {name}")
        index = () if not indexing else args[1] if isinstance(args[1], tuple) else (args[1],)
        if from_host or any(isinstance(part, list) for part in index):
            self.wait(name)
        return True

    def move(self, tensor, target, options):
        copy = options.pop("copy", False)
        if target and isinstance(target[0], Tensor):
            card, dtype, layout = on_card(target[0]), target[0].dtype, None
        else:
            device, dtype, _, layout = torch._C._nn._parse_to(*target, **options)
            card = on_card(tensor) if device is None else device.type == "cuda"
        if crosses := card != on_card(tensor):
            self.wait("a copy between devices")
        moved = tensor.to(dtype or tensor.dtype, copy=copy or crosses, memory_format=layout or torch.preserve_format)
        return placed(moved, card)

    def wait(self, cause):
        if not self.may_wait:
            warnings.warn(f"called a synchronizing CUDA operation: {cause}", stacklevel=1)


@contextmanager
def pretend_gpu():
    rules, trace, group = CudaRules(), capture._Trace, torch._C._group_tensors_by_device_and_dtype

    def record(graphs, run):
        rules.captures += 1
        run()
        return run

    idle = ("set_device", "manual_seed", "manual_seed_all", "synchronize", "empty_cache", "Stream", "current_stream")
    cuda = {name: mock.Mock() for name in idle} | {
        "is_available": lambda: True,
        "device_count": lambda: 1,
        "get_device_name": lambda *_: "Pretend GPU",
        "get_device_capability": lambda *_: (7, 5),
        "get_arch_list": lambda: ["sm_75"],
        "memory_allocated": bytes_on_card,
        "max_memory_allocated": lambda _: 2**20,
        "reset_peak_memory_stats": lambda _: None,
        "stream": lambda _: nullcontext(),
        "set_sync_debug_mode": lambda mode: setattr(rules, "may_wait", mode != "warn"),
    }
    patches = [
        mock.patch.multiple(torch.cuda, **cuda),
        mock.patch("torch._C._cuda_clearCublasWorkspaces", create=True),
        mock.patch("torch.accelerator.current_stream", lambda: mock.Mock(is_capturing=lambda: False)),
        mock.patch.object(capture.CudaGraphs, "record", record),
        # These two look below the level at which the rules act, where every tensor is the host's.
        mock.patch.object(capture, "_Trace", lambda _: trace(HOST)),
        mock.patch(
            "torch._C._group_tensors_by_device_and_dtype",
            lambda *arguments: {(CARD, dtype): lists for (_, dtype), lists in group(*arguments).items()},
        ),
    ]
    with ExitStack() as stack:
        for patch in patches:
            stack.enter_context(patch)
        yield stack.enter_context(rules)
