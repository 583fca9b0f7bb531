"""What a task trains on: a list of stages."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from torch import nn

from cil_lightning.data.images import Images
from cil_lightning.nets.network import Network
from cil_lightning.optim.optimiser import Group
from cil_lightning.optim.schedule import Schedule


@dataclass(eq=False)
class Stage:
    """Epochs over one set of images, with a fresh optimiser. It unpacks as the pair (images, schedule)."""

    images: Images
    schedule: Schedule
    _: KW_ONLY
    name: str = ""
    groups: list[Group] = field(default_factory=list)
    network: Network | None = None  # what trains, if not the task's; a plugin must own it
    teacher: Network | None = None  # if not the task's
    plugins: Sequence[nn.Module] | None = None  # those that act in its steps, if not all

    def __getitem__(self, index: int) -> Any:
        return (self.images, self.schedule)[index]


@dataclass(eq=False)
class Plan(Stage):
    """The first stage, which starts as the new images under the method's schedule. Plugins change it in turn."""

    held_out: Images  # kept out of the stages, for whatever is fitted after them
    later_stages: list[Stage | tuple[Images, Schedule]] = field(default_factory=list)
    frozen: list[nn.Module] = field(default_factory=list)  # in every stage

    @property
    def stages(self) -> list[Stage]:
        """Those that take steps."""
        self.later_stages = [one if isinstance(one, Stage) else Stage(*one) for one in self.later_stages]
        return [one for one in (self, *self.later_stages) if isinstance(one, Stage) and one.schedule.epochs]
