"""Reads the tensors in a trainer's checkpoint, without running any code that the file names."""

import re
import zipfile
from collections import Counter
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch._weights_only_unpickler import get_globals_in_pkl

from cil_lightning.common.errors import UserError

# What a module that was saved whole, compiled or checkpointed has in the middle of its weights' names.
WRAPPING = re.compile(r"(?<![^.])_(modules|parameters|buffers|orig_mod|checkpoint_wrapped_module)\.")


class StandIn:
    """Takes the place of every class and function that torch's safe loader does not know. It only holds data."""

    def __new__(cls, *_: Any) -> Any:
        # That loader lets a file set both the items and the state of a Counter, and of no other type.
        held: Any = Counter()
        held.__setstate__ = lambda state: dict.update(held, state if isinstance(state, dict) else {})
        return held


def read_tensors(file: Path) -> dict[str, Tensor]:
    """Every tensor at any depth, by the dotted path of its containers."""
    try:
        content = load_file(file) if file.suffix == ".safetensors" else _unpickle(file)
    except Exception as error:  # Both readers raise many types on damaged files.
        raise UserError(
            f"{file} ({file.stat().st_size:,} bytes) is not a whole safetensors or torch file, or cannot be read "
            "without running its code. Download it again, or save the model's state_dict() with torch.save."
        ) from error
    tensors, seen, pending = {}, set(), [("", content)]
    for path, value in pending:
        if isinstance(value, Tensor):
            tensors[WRAPPING.sub("", path)[:-1]] = value.detach()
        elif isinstance(value, dict | list | tuple) and id(value) not in seen:
            seen.add(id(value))
            members = value.items() if isinstance(value, dict) else enumerate(value)
            pending += [(f"{path}{key}.", member) for key, member in members if isinstance(key, str | int)]
    if not tensors:
        raise UserError(f"{file} holds no weights. Save the model's state_dict() with torch.save.")
    return tensors


def _unpickle(file: Path) -> Any:
    stand_ins: list[Any] = [
        (_empty_list if name == "collections.deque" else StandIn, name) for name in _named_code(file)
    ]
    with torch.serialization.safe_globals(stand_ins):
        return torch.load(file, "cpu", weights_only=True)


def _named_code(file: Path) -> list[str]:
    if zipfile.is_zipfile(file):
        return torch.serialization.get_unsafe_globals_in_checkpoint(file)
    with file.open("rb") as stream:  # Before torch 1.6, the content was the fourth pickle of the file.
        return [name for _ in range(4) for name in get_globals_in_pkl(stream)]


def _empty_list(*_: Any) -> list[Any]:
    return []
