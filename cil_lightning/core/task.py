"""What a plugin sees of the task being learned, and the plan of what that task trains on."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from cil_lightning.core.memory import Memory
from cil_lightning.core.prototypes import Prototypes
from cil_lightning.core.schedule import Schedule
from cil_lightning.data.images import Images
from cil_lightning.errors import UserError
from cil_lightning.nets.network import Network

if TYPE_CHECKING:
    from cil_lightning.core.learner import Learner


@dataclass
class Plan:
    """Starts as the task's new images under the method's schedule. Plugins change it in turn."""

    images: Images
    schedule: Schedule
    held_out: Images
    later_stages: list[tuple[Images, Schedule]] = field(default_factory=list)

    @property
    def stages(self) -> list[tuple[Images, Schedule]]:
        stages = [(self.images, self.schedule), *self.later_stages]
        return [(images, schedule) for images, schedule in stages if schedule.epochs]


class Task:
    def __init__(self, learner: "Learner", index: int, old_classes: int, new_classes: int, schedule: Schedule) -> None:
        self._learner = learner
        self.index, self.old_classes, self.new_classes = index, old_classes, new_classes
        self.classes = old_classes + new_classes
        self.schedule = schedule
        self.network: Network = learner.network
        self.memory: Memory = learner.memory
        self.prototypes: Prototypes = learner.prototypes
        self._teacher: Network | None = None
        self._images: list[Images] = []
        self._plan: Plan | None = None

    @property
    def device(self) -> torch.device:
        return self.network.mean.device

    @property
    def teacher(self) -> Network:
        """The network as the previous task left it, frozen and in evaluation mode."""
        if self._teacher is None:
            raise UserError("A plugin asked for the teacher in the first task. Check `task.old_classes` first.")
        return self._teacher

    @property
    def new_images(self) -> Images:
        if not self._images:
            raise UserError("`begin_task` only sets up modules and sees no images. Use `plan` or `end_task`.")
        return self._images[-1]

    @property
    def earlier_images(self) -> list[Images]:
        """All training images of each earlier task, which only a plugin that needs "old_data" may read."""
        if "old_data" not in self._learner.needs:
            raise UserError('A plugin read `task.earlier_images` without declaring needs = ("old_data",).')
        return self._images[:-1]

    @property
    def plan(self) -> Plan:
        if self._plan is None:
            raise UserError("`begin_task` only sets up modules; the task has no plan yet.")
        return self._plan

    def features(self, images: Images) -> Tensor:
        """Of unaugmented images, in evaluation mode; the same on every rank."""
        return self._learner.peers.assemble(self._learner.reader.shard(images), len(images))

    def augmented_features(self, images: Images) -> Tensor:
        """Like `features`, with a new augmentation at each call."""
        learner, network = self._learner, self.network
        shard = learner.reader.map(network, images, lambda pixels: network.features(learner.augmentation(pixels), True))
        return learner.peers.assemble(shard, len(images))

    def minimise(
        self,
        parameters: Iterable[nn.Parameter],
        schedule: Schedule,
        examples: Callable[[], tuple[Tensor, Tensor]],
        loss: Callable[[Tensor, Tensor], Tensor],
    ) -> None:
        """Fit a few parameters after training, alike on every rank. `examples` gives an epoch's inputs and labels."""
        optimizer = schedule.build_optimizer(parameters)
        for epoch in range(schedule.epochs):
            schedule.set_rate(optimizer, epoch)
            inputs, labels = (tensor.to(self.device) for tensor in examples())
            # Its own generator, since ranks draw different amounts from the global one when they augment.
            order = torch.randperm(len(labels), generator=torch.Generator().manual_seed(epoch)).to(self.device)
            for rows in order.split(schedule.batch_size):
                with torch.enable_grad():
                    loss(inputs[rows], labels[rows]).backward()
                optimizer.step()
                optimizer.zero_grad()
