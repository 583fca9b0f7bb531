"""Saving and restoring modules whose tensors grow, and whose state may sit in plain attributes."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any

import torch
from lightning_utilities import apply_to_collection
from torch import Tensor, nn

from cil_lightning.common.errors import NotTheSameNetwork, UserError

_MODULE_INTERNALS = frozenset(vars(nn.Module()))


def leaves(value: Any) -> Iterator[Any]:
    if type(value) is dict:
        yield from leaves(list(value.items()))
    elif type(value) in (list, tuple, set):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def is_plain(value: Any) -> bool:
    return all(isinstance(x, Tensor) or x is None or type(x) in (bool, int, float, str) for x in leaves(value))


def attributes(module: nn.Module) -> dict[str, Any]:
    return {name: value for name, value in vars(module).items() if name not in _MODULE_INTERNALS}


class Attributes:
    """Tracks a part's plain attributes. Those still as constructed are settings, and are not saved."""

    def __init__(self, plugin: nn.Module) -> None:
        self.plugin = plugin
        self._built = {name: deepcopy(v) if is_plain(v) else v for name, v in attributes(plugin).items()}

    def changed(self) -> dict[str, Any]:
        changed = {}
        for name, value in attributes(self.plugin).items():
            built = self._built.get(name, ...)
            if is_plain(value):
                if any(isinstance(leaf, Tensor) for leaf in leaves([value, built])) or value != built:
                    changed[name] = value
            elif value is not built:
                raise UserError(
                    f"{type(self.plugin).__name__}.{name} cannot be checkpointed. Keep state in tensors, modules, "
                    "numbers and strings, or in lists and dicts of tensors, numbers and strings. Several modules go "
                    "in an nn.ModuleList."
                )
        return changed

    def reset(self) -> None:
        for name in self.changed():
            if name in self._built:
                setattr(self.plugin, name, deepcopy(self._built[name]))
            else:
                delattr(self.plugin, name)

    def state(self, device: torch.device) -> dict[str, Any]:
        values = self.changed()
        on_device = [name for name, value in values.items() if _places(value) - {"cpu"}]
        return {"values": values, "on_device": on_device, "from_cpu": device.type == "cpu"}

    def load(self, state: Mapping[str, Any], device: torch.device) -> None:
        moving = self._on_device(state)
        for name, value in state["values"].items():
            if name in moving:
                value = apply_to_collection(value, Tensor, lambda tensor: tensor.to(device))
            setattr(self.plugin, name, value)

    def _on_device(self, state: Mapping[str, Any]) -> set[str]:
        """A GPU's checkpoint shows where each attribute belongs. A CPU's cannot, so the part has to."""
        if not state["from_cpu"]:
            return set(state["on_device"])
        made_on_host = [name for name, value in attributes(self.plugin).items() if _places(value) == {"cpu"}]
        return state["values"].keys() - {*getattr(self.plugin, "host_tensors", ()), *made_on_host}


def _places(value: Any) -> set[str]:
    return {leaf.device.type for leaf in leaves(value) if isinstance(leaf, Tensor)}


def load_resized(module: nn.Module, state: Mapping[str, Any], device: torch.device) -> None:
    """`load_state_dict`, after giving each tensor its stored shape and adding buffers that training registered."""
    try:
        for key, stored in state.items():
            path, _, name = key.rpartition(".")
            owner = module.get_submodule(path)
            present = getattr(owner, name, None)
            if name == "_extra_state" or (
                present is not None and (present.shape, present.dtype) == (stored.shape, stored.dtype)
            ):
                continue
            room = torch.empty_like(stored, device=device)
            if isinstance(present, nn.Parameter):
                setattr(owner, name, nn.Parameter(room, present.requires_grad))
            else:
                owner.register_buffer(name, room)
        module.load_state_dict(state)
    except (AttributeError, RuntimeError) as error:
        raise NotTheSameNetwork(f"the checkpoint does not fit it ({' '.join(str(error).split())})") from error


def size_in_bytes(value: Any) -> int:
    return sum(leaf.nbytes for leaf in leaves(value) if isinstance(leaf, Tensor))


def size_in_numbers(value: Any) -> int:
    return sum(leaf.numel() for leaf in leaves(value) if isinstance(leaf, Tensor))
