"""Class-incremental learning on Lightning. The names in `__all__` are the whole public Python interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cil_lightning.core.plugin import Plugin
    from cil_lightning.core.step import Batch, Step
    from cil_lightning.core.task import Plan, Task
    from cil_lightning.errors import UserError
    from cil_lightning.predictor import load

__all__ = ["Batch", "Plan", "Plugin", "Step", "Task", "UserError", "load"]

_HOMES = {
    "Batch": "core.step",
    "Plan": "core.task",
    "Plugin": "core.plugin",
    "Step": "core.step",
    "Task": "core.task",
    "UserError": "errors",
    "load": "predictor",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that reports never load torch.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
