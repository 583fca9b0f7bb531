"""What a task trains on: a list of stages."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field

from torch import nn

from cil_lightning.data.images import Images
from cil_lightning.nets.network import Network
from cil_lightning.optim.optimiser import Group
from cil_lightning.optim.schedule import Schedule


@dataclass(eq=False)
class Stage:
    """Epochs over one set of images, with a fresh optimiser."""

    images: Images
    schedule: Schedule
    _: KW_ONLY
    name: str = ""
    augment: bool = True  # if not, features that nothing trains are computed once, and not in each step
    groups: list[Group] = field(default_factory=list)
    network: Network | None = None  # what trains, if not the task's; a plugin must own it
    teacher: Network | None = None  # if not the task's
    plugins: Sequence[nn.Module] | None = None  # those that act in its steps, if not all


@dataclass(eq=False)
class Plan(Stage):
    """The first stage, which starts as the new images under the method's schedule. Plugins change it in turn."""

    held_out: Images  # kept out of the stages, for whatever is fitted after them
    later_stages: list[Stage] = field(default_factory=list)
    frozen: list[nn.Module] = field(default_factory=list)  # in every stage

    @property
    def stages(self) -> list[Stage]:
        """This stage and the later ones, without those that have no epochs."""
        return [stage for stage in (self, *self.later_stages) if stage.schedule.epochs]
