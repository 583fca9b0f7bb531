"""This rank's batches of one stage: always the same shape, from the device if the images fit there."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor

from cil_lightning.data.batch import Inputs
from cil_lightning.data.images import Images
from cil_lightning.ops.process_group import ProcessGroup


class Loader:
    """The order of an epoch is global, so the same images meet in a step on any number of devices.

    The last batch is filled up with the epoch's first images at weight 0, so each image counts once. A stream keeps
    its order, and fills that batch with the batch's own images.
    """

    def __init__(
        self,
        images: Images,
        batch_size: int,
        process_group: ProcessGroup,
        device: torch.device,
        limit: float | None,
        room: float,
        is_stream: bool = False,
    ) -> None:
        self.is_stream = is_stream
        self.images, self.process_group, self.device = images, process_group, device
        self.batch_size = process_group.world_size * min(
            math.ceil(batch_size / process_group.world_size), max(2, math.ceil(len(images) / process_group.world_size))
        )
        self.steps = math.ceil(len(images) / self.batch_size)
        if limit is not None:
            self.steps = min(self.steps, limit if isinstance(limit, int) else math.ceil(limit * self.steps))
        self.resident = math.prod(images.shape) <= room
        self._pixels: Tensor | None = None

    def epoch(self, seed: int | None, start: int = 0) -> Iterator[Inputs]:
        """The batches of one epoch from step `start`. Without a seed, the images keep their own order."""
        count = len(self.images)
        order = (
            torch.arange(count)
            if seed is None or self.is_stream
            else torch.randperm(count, generator=torch.Generator().manual_seed(seed))
        )
        slots = torch.arange(self.steps * self.batch_size).view(self.steps, -1)[start:, self.process_group.shard()]
        last = (count - 1) // self.batch_size * self.batch_size if self.is_stream else 0
        rows = order[slots.where(slots < count, last + (slots - last) % (count - last))]
        labels, weights = self.images.labels[rows].to(self.device), (slots < count).float().to(self.device)
        pixels = self._from_device(rows) if self.resident else self._from_host(rows)
        return map(Inputs, pixels, labels, weights, self.images.ids[rows].to(self.device))

    def release(self) -> None:
        """Take the pixels off the device, whoever still holds this loader or its last epoch."""
        self._pixels = None

    def _from_device(self, rows: Tensor) -> Iterator[Tensor]:
        if self._pixels is None:
            self._pixels = torch.empty(self.images.shape, dtype=torch.uint8, device=self.device)
            for start in range(0, len(self.images), 1024):
                self._pixels[start : start + 1024] = self.images[start : start + 1024].pixels()
        for batch in rows.to(self.device):
            yield self._pixels[batch]

    def _from_host(self, rows: Tensor) -> Iterator[Tensor]:
        if self.device.type != "cuda":
            for batches in rows.split(self.images.batches_at_once(rows.shape[1])):
                yield from self.images[batches.flatten()].pixels().to(self.device).unflatten(0, batches.shape)
            return
        with ThreadPoolExecutor(1) as reader:
            upcoming = reader.submit(self.images[rows[0]].pixels)
            for following in (*rows[1:], rows[0, :0]):
                pixels, upcoming = upcoming.result(), reader.submit(self.images[following].pixels)
                # Pinned here: another thread calling CUDA would spoil a capture in progress.
                yield pixels.pin_memory().to(self.device, non_blocking=True)
