"""Passes over images outside the stages: sharded batches, their gradients, and fitting a module on them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

import torch
from torch import Tensor, nn
from tqdm import tqdm

from cil_lightning.common.errors import UserError
from cil_lightning.data.augment import Augmentation
from cil_lightning.data.batch import Batch
from cil_lightning.data.images import Images
from cil_lightning.data.loader import Loader
from cil_lightning.nets.network import Network
from cil_lightning.ops.global_norms import GlobalNorms
from cil_lightning.ops.process_group import ProcessGroup
from cil_lightning.optim.optimiser import Optimiser
from cil_lightning.optim.schedule import Schedule

T = TypeVar("T")
RowLoss = Callable[[Batch], Tensor]


class Passes:
    """The part of a task that is about passes. Every rank must make the same calls."""

    network: Network

    def __init__(self, process_group: ProcessGroup, augmentation: Augmentation, schedule: Schedule) -> None:
        self.process_group, self._augmentation, self.schedule = process_group, augmentation, schedule

    @property
    def device(self) -> torch.device:
        return self._augmentation.fill.device

    def sum(self, values: Tensor) -> Tensor:
        """The sum of a tensor over all ranks."""
        return self.process_group.sum(values)

    def batches(
        self, images: Images, batch_size: int | None = None, augment: bool = False, shuffle: bool = False
    ) -> Iterator[Batch]:
        """This rank's share of each batch of one pass. Rows that only fill the last batch have weight 0."""
        if not len(images):
            return
        seed = int(self.process_group.broadcast(torch.randint(2**31, ()))) if shuffle else None
        loader = Loader(images, batch_size or self.schedule.batch_size, self.process_group, self.device, None, 0)
        with self.synchronised_norms():  # It covers the body of the caller's loop too.
            for inputs in self._shown(loader.epoch(seed), "Passing over the images", loader.steps):
                if augment:
                    yield Batch.of(inputs, self._augmentation(inputs.pixels))
                else:
                    yield Batch.of(inputs, self._augmentation.centre(inputs.pixels))

    def augmented(self, images: Images) -> Images:
        """One fixed, augmented view of each image; the same on every rank."""
        views = []
        for batch in self.batches(images, augment=True):
            pixels = (batch.images * 255).round().clamp(0, 255).byte().permute(0, 2, 3, 1)
            views.append(self.process_group.all_gather(pixels, batch.size * self.process_group.world_size).cpu())
        return Images.of(torch.cat(views)[: len(images)], images.labels)

    def gradients(self, loss: RowLoss, batch: Batch, parameters: Iterable[Tensor]) -> list[Tensor]:
        """The gradients of the mean of `loss(batch)`, one value a row, over all ranks' shares of the batch."""
        with torch.enable_grad(), self.synchronised_norms():
            values = loss(batch)
            if values.shape != batch.weights.shape:
                raise UserError(
                    f"A pass's loss must give one value a row, not a tensor of shape {tuple(values.shape)}."
                )
            mean = self.process_group.mean_for_loss(values, batch.weights)
            found = torch.autograd.grad(mean, list(parameters), materialize_grads=True)
        return [self.process_group.sum(gradient) / self.process_group.world_size for gradient in found]

    def fit(self, module: nn.Module, images: Images, loss: RowLoss, schedule: Schedule, augment: bool = True) -> None:
        """Train `module` alone on sharded batches. It ends in evaluation mode, and the same on every rank."""
        optimiser = Optimiser(schedule, module.to(self.device).train().parameters())
        for epoch in range(schedule.epochs):
            for step, batch in enumerate(self.batches(images, schedule.batch_size, augment, shuffle=True), 1):
                optimiser.set_rates(epoch, min(1, step * schedule.batch_size / len(images)))
                for parameter, gradient in zip(
                    optimiser.parameters, self.gradients(loss, batch, optimiser.parameters), strict=True
                ):
                    # The fused optimiser needs a gradient laid out as its parameter is.
                    parameter.grad = torch.empty_like(parameter).copy_(gradient)
                optimiser.torch.step()
        module.eval().zero_grad()
        self.process_group.broadcast_module(module)

    def minimise(
        self,
        parameters: Iterable[nn.Parameter],
        schedule: Schedule,
        examples: Callable[[], tuple[Tensor, Tensor]],
        loss: Callable[[Tensor, Tensor], Tensor],
        clip: float | None = None,
    ) -> None:
        """Fit a few parameters to tensors that every rank has whole. `examples` gives an epoch's inputs and labels."""
        optimiser = Optimiser(schedule, parameters)
        for epoch in self._shown(range(schedule.epochs), "Fitting", schedule.epochs):
            optimiser.set_rates(epoch)
            inputs, labels = (tensor.to(self.device) for tensor in examples())
            # Its own generator, since ranks draw different amounts from the global one when they augment.
            order = torch.randperm(len(labels), generator=torch.Generator().manual_seed(epoch)).to(self.device)
            for rows in order.split(schedule.batch_size):
                with torch.enable_grad():
                    loss(inputs[rows], labels[rows]).backward()
                if clip:
                    nn.utils.clip_grad_norm_(optimiser.parameters, clip)
                optimiser.torch.step()
                optimiser.torch.zero_grad()

    def synchronised_norms(self) -> AbstractContextManager:
        """A context in which, under `trainer.sync_batchnorm`, batch norm sees all ranks' shares of a batch."""
        synced = self.process_group.world_size > 1 and self.network.settings.trainer.sync_batchnorm
        return GlobalNorms(self.process_group) if synced else nullcontext()

    def _shown(self, items: Iterable[T], label: str, count: int) -> Iterable[T]:
        return tqdm(items, label, count, leave=False, delay=3, disable=True if self.process_group.rank else None)
