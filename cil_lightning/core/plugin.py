"""The contract between the engine and a method's parts."""

from dataclasses import dataclass, field
from typing import ClassVar

from torch import Tensor, nn

from cil_lightning.core.step import Batch, Step
from cil_lightning.core.task import Plan, Task
from cil_lightning.settings import Memory


@dataclass(frozen=True)
class Outline:
    """What is known of a run before it trains."""

    task_sizes: list[int]
    image_counts: list[int]  # training images of each class
    image_size: int
    memory: Memory


@dataclass
class Demand:
    """How plugins enlarge a task's step, for the estimate of memory."""

    task_index: int
    new_classes: int
    views: int = 1  # rows of each drawn image, and outputs of each class
    extra_rows: int = 0  # for each drawn image
    extra_outputs: list[tuple[int, str]] = field(default_factory=list)  # a count, and how to be rid of them
    backbones: int = 1
    frozen: bool = False


class Plugin(nn.Module):
    """Override the hooks that you need. Parameters, buffers and attributes of plain data are checkpointed."""

    # Checked at start-up. The core provides "memory", "prototypes" and "old_data"; other needs come from plugins.
    needs: tuple[str, ...] = ()
    supplies: ClassVar[tuple[str, ...]] = ()
    rules_out: ClassVar[tuple[str, ...]] = ()
    # False lets runs that differ only in this plugin share a first task.
    shapes_first_task: bool = True

    def check(self, outline: Outline) -> None:
        """Raise UserError if the run cannot work."""

    def add_demand(self, demand: Demand) -> None:
        """Say what the other hooks will add."""

    def idles_in(self, task_index: int) -> bool:
        """Whether `plan` will take all the task's steps away."""
        return False

    def begin_task(self, task: Task) -> None:
        """Attach or freeze modules. Sees no images, since it runs again for finished tasks when a run is reopened."""

    def plan(self, task: Task, plan: Plan) -> None:
        """Change what the task trains on."""

    def transform(self, task: Task, batch: Batch) -> Batch:
        """Rewrite the batch, on the device, with fixed shapes."""
        return batch

    def loss(self, step: Step) -> dict[str, Tensor]:
        """Named, weighted terms to add to the cross-entropy."""
        return {}

    def end_task(self, task: Task) -> None:
        """After training, without gradients. The prototypes include the new classes; the memory does not yet."""
