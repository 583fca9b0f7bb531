"""Reads the pickles in which CIFAR and ImageNet64x64 are published, without running code from them."""

import pickle
from pathlib import Path
from typing import Any

ARRAY_BUILDERS = {
    ("numpy._core.multiarray", "_reconstruct"),
    ("numpy._core.numeric", "_frombuffer"),
    ("numpy", "ndarray"),
    ("numpy", "dtype"),
    ("_codecs", "encode"),
}


class _ArrayUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        builder = module.replace("numpy.core", "numpy._core"), name
        if builder not in ARRAY_BUILDERS:
            raise pickle.UnpicklingError(f"it names {module}.{name}")
        return super().find_class(*builder)


def unpickle_arrays(file: Path) -> dict[str, Any]:
    with file.open("rb") as stream:
        content = _ArrayUnpickler(stream, encoding="latin1").load()
    return {as_text(key): value for key, value in content.items()}


def as_text(value: str | bytes) -> str:
    return value.decode() if isinstance(value, bytes) else value
