"""What plugins and classifiers both declare, and how both give up a class."""

from typing import Any

from torch import nn

from cil_lightning.config.traits import Traits
from cil_lightning.core.outline import Outline
from cil_lightning.core.task import Task
from cil_lightning.data.class_map import ClassMap


class CannotRemap(Exception):
    """Raised by a part that cannot drop or merge those classes. The message completes a sentence about the part."""


class Part(nn.Module):
    """The base of plugins and classifiers."""

    # Checked at start-up. The core provides some needs; the others come from other parts.
    needs: Traits = ()
    rules_out: Traits = ()
    # True if a task's new images may be of old classes too, and a task may bring no class.
    takes_known_classes: bool = False
    # True if a class may come without images.
    takes_named_classes: bool = False
    # True if it can do without `Trait.CLASS_TEXTS`, but uses `network.texts` in a run that has them.
    prefers_names: bool = False
    # True if it reads the stream only in steps, as a single pass demands.
    online: bool = False
    # True if it also works without being told where a task ends.
    task_free: bool = False
    # The tensors or lists that have one entry a class. None is refused by `classes`, if the part has any state.
    class_tensors: tuple[str, ...] | None = None
    # The plain attributes whose tensors stay on the host when a run that was saved on a CPU goes on with a GPU.
    host_tensors: tuple[str, ...] = ()

    def check(self, outline: Outline) -> None:
        """Raise UserError if the run cannot work."""

    def remap_classes(self, change: ClassMap, task: Task) -> None:
        """Drop and merge classes of a finished run, before the network's."""
        if self.class_tensors is None:
            raise CannotRemap("keeps state, and does not say in `class_tensors` which of it belongs to a class")
        if self.class_tensors and change.merges:
            raise CannotRemap("keeps statistics of each class that cannot be merged")
        for path in self.class_tensors:
            owner, _, name = path.rpartition(".")
            rows = getattr(module := self.get_submodule(owner), name)
            kept: Any = [rows[label] for label in change.firsts] if isinstance(rows, list) else rows[change.firsts]
            setattr(module, name, nn.Parameter(kept, rows.requires_grad) if isinstance(rows, nn.Parameter) else kept)
