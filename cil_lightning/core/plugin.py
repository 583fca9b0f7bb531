"""The contract between the engine and a method's parts."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from torch import Tensor

from cil_lightning.config.traits import Trait, Traits
from cil_lightning.core.class_gaussians import ClassGaussians
from cil_lightning.core.part import Part
from cil_lightning.core.plan import Plan
from cil_lightning.core.step import Step
from cil_lightning.core.task import Task
from cil_lightning.data.batch import Batch


@dataclass
class Demand:
    """How plugins change a task's step, for the checks and the estimate of memory at start-up."""

    task_index: int
    new_classes: int
    views: int = 1  # rows of each drawn image, and outputs of each class
    extra_rows: int = 0  # for each drawn image
    extra_outputs: list[tuple[int, str]] = field(default_factory=list)  # a count, and how to be rid of them
    backbones: int = 1
    frozen: bool = False  # no gradient passes through the backbone
    head_frozen_by: str | None = None  # the key that keeps the head from training


class Plugin(Part):
    """One part of a method, which overrides some hooks. Parameters, buffers and plain attributes are checkpointed."""

    supplies: Traits = ()
    # False lets runs that differ only in this plugin share a first task.
    shapes_first_task: bool = True
    # The teacher is copied only if some part uses it.
    uses_teacher: bool = True
    # Plugins with a lower number transform the batch first, and equal ones in the order of the method's file.
    transform_order: int = 0

    @property
    def follows_drift(self) -> bool:
        """Whether it uses statistics of old classes that a drift correction moves."""
        return Trait.PROTOTYPES in self.needs or any(isinstance(part, ClassGaussians) for part in self.modules())

    def add_demand(self, demand: Demand) -> None:
        """Say what the other hooks will add."""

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

    def before_update(self, step: Step) -> None:
        """Read or change the gradients, which are those of all ranks and accumulated batches, before clipping."""

    def after_step(self, step: Step) -> None:
        """Called after each batch, and after the update if it brought one."""

    def end_task(self, task: Task) -> None:
        """Called after training, without gradients. The prototypes include the new classes; the memory does not yet."""


def demands(plugins: Iterable[Plugin], task_sizes: list[int]) -> list[Demand]:
    found = [Demand(index, size) for index, size in enumerate(task_sizes)]
    for plugin in plugins:
        for demand in found:
            plugin.add_demand(demand)
    return found
