"""A labelled selection of images that copies no pixels until they are asked for."""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

BYTES_AT_ONCE = 2**20


class ChangedPixels:
    """An array of pictures as a function changes them. It is called only on the rows that are read."""

    def __init__(self, pixels: np.ndarray, change: Callable[[np.ndarray], np.ndarray]) -> None:
        self._pixels, self._change, self.shape = pixels, change, pixels.shape

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        return self._change(np.asarray(self._pixels[rows]))


class Images:
    """Rows of one or more N×S×S×3 uint8 arrays. Labels are positions in the class order.

    `ids` number a run's training images from 0. Any other image has -1.
    """

    def __init__(self, arrays: Sequence[np.ndarray], places: Tensor, labels: Tensor, ids: Tensor | None = None) -> None:
        self._arrays, self._places, self.labels = tuple(arrays), places, labels
        self.ids = torch.full_like(labels, -1) if ids is None else ids
        self.feature_cache: dict[Any, Tensor] = {}
        self.known_checksums: Tensor | None = None

    @classmethod
    def of(cls, pixels: np.ndarray | Tensor, labels: Tensor, rows: np.ndarray | None = None) -> "Images":
        chosen = torch.arange(len(pixels)) if rows is None else torch.as_tensor(rows, dtype=torch.long)
        array = pixels.numpy() if isinstance(pixels, Tensor) else pixels
        return cls([array], torch.stack([torch.zeros_like(chosen), chosen], dim=1), labels.long())

    @classmethod
    def joined(cls, parts: Sequence["Images"]) -> "Images":
        arrays = list({id(array): array for part in parts for array in part._arrays}.values())
        numbers = {id(array): number for number, array in enumerate(arrays)}
        places = torch.cat([part._places for part in parts])
        if len(arrays) > 1:
            sources = [torch.tensor([numbers[id(one)] for one in part._arrays])[part._places[:, 0]] for part in parts]
            places[:, 0] = torch.cat(sources)
        else:
            places[:, 0] = 0
        whole = cls(arrays, places, torch.cat([part.labels for part in parts]), torch.cat([part.ids for part in parts]))
        if all(part.known_checksums is not None for part in parts):
            whole.known_checksums = torch.cat([part.checksums() for part in parts])
        return whole

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: Tensor | np.ndarray | slice) -> "Images":
        chosen = Images(self._arrays, self._places[index], self.labels[index], self.ids[index])
        chosen.known_checksums = None if self.known_checksums is None else self.known_checksums[index]
        return chosen

    def __add__(self, other: "Images") -> "Images":
        shifted = other._places + torch.tensor([len(self._arrays), 0])
        places, labels = torch.cat([self._places, shifted]), torch.cat([self.labels, other.labels])
        return Images(self._arrays + other._arrays, places, labels, torch.cat([self.ids, other.ids]))

    def with_ids(self, ids: Tensor) -> "Images":
        numbered = self[:]
        numbered.ids = ids
        return numbered

    def with_labels(self, labels: Tensor) -> "Images":
        """The same images with other labels. Those with a negative label are left out."""
        relabelled = self[labels >= 0]
        relabelled.labels = labels[labels >= 0]
        return relabelled

    def changed(self, change: Callable[[np.ndarray], np.ndarray]) -> "Images":
        """The same images under a fixed change of their pixels. They keep the originals' checksums."""
        arrays: Any = [ChangedPixels(array, change) for array in self._arrays]
        changed = Images(arrays, self._places, self.labels, self.ids)
        changed.known_checksums = self.checksums()
        return changed

    def checksums(self) -> Tensor:
        """The checksum of each image's pixels, as 64-bit integers."""
        if self.known_checksums is None:
            found = [checksum(self._arrays[source][row].tobytes()) for source, row in self._places.tolist()]
            self.known_checksums = as_integers(np.array(found, np.uint64))
        return self.known_checksums

    def unsigned_checksums(self) -> np.ndarray:
        return as_unsigned(self.checksums())

    def by_array(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Each array, its rows that these images are, and their places here."""
        sources, rows = self._places.numpy().T
        for source in np.unique(sources):
            yield self._arrays[source], rows[sources == source], np.flatnonzero(sources == source)

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self), *self._arrays[0].shape[1:])

    def pixels(self) -> Tensor:
        """A copy of all the pixels, on the host."""
        pixels = np.empty(self.shape, np.uint8)
        for array, rows, places in self.by_array():
            pixels[places] = array[rows]
        return torch.from_numpy(pixels)

    def batches_at_once(self, batch_size: int) -> int:
        """How many to read together. Reading one small batch at a time would take as long as its pass."""
        return max(1, BYTES_AT_ONCE // (batch_size * math.prod(self.shape[1:])))

    def counts(self, classes: int) -> Tensor:
        return self.labels.bincount(minlength=classes)

    def rows_of(self, label: int) -> Tensor:
        return (self.labels == label).nonzero()[:, 0]

    def places_in_class(self) -> Tensor:
        """For each image, how many of its class come before it."""
        return places_in_class(self.labels)

    def first_per_class(self, count: int) -> "Images":
        return self[self.places_in_class() < count]

    def shuffled(self) -> "Images":
        return self[torch.randperm(len(self))]


def places_in_class(labels: Tensor) -> Tensor:
    order, counts = labels.argsort(stable=True), labels.bincount()
    places = torch.empty_like(order)
    places[order] = torch.arange(len(labels)) - (counts.cumsum(0) - counts)[labels[order]]
    return places


def checksum(pixels: bytes) -> int:
    return int.from_bytes(hashlib.sha256(pixels).digest()[:8])


def as_integers(checksums: np.ndarray) -> Tensor:
    """Signed, as torch can do little with unsigned ones."""
    return torch.from_numpy(checksums.astype(np.int64))


def as_unsigned(checksums: Tensor) -> np.ndarray:
    return checksums.numpy().astype(np.uint64)
