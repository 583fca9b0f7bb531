"""A stream in which classes return, and each turns slowly: MNIST-360 (Buzzega et al., NeurIPS 2020)."""

import numpy as np
from PIL import Image
from pydantic import PositiveInt

from cil_lightning.scenarios.split import Rows, Samples, Split


class Turning(Split):
    """Each task is a pair of neighbouring classes, and the pairs go `rounds` times round all classes.

    A visit draws with replacement from a part of the class's images of its own. Class j starts at 60·(j − 1) degrees,
    and turns once round over its visits. Its test images are spread evenly over all angles.
    """

    def __init__(self, rounds: PositiveInt = 3) -> None:
        self.rounds = rounds

    def assign(self, train: Samples, test: Samples, rng: np.random.Generator) -> list[Rows]:
        classes, tasks = len(train.class_names), []
        visits = [self._visits(np.flatnonzero(train.labels == label), label, rng) for label in range(classes)]
        test_angles = np.zeros(len(test))
        for label in range(classes):
            own = rng.permutation(np.flatnonzero(test.labels == label))
            test_angles[own] = np.linspace(0, 360, len(own), endpoint=False)
        for task in range(self.rounds * classes):
            pair = [task % classes, (task + 1) % classes]
            rows, angles, times = map(np.concatenate, zip(*(visits[label].pop(0) for label in pair), strict=True))
            tested = np.flatnonzero(np.isin(test.labels, pair if not task else pair[1:] * (task + 1 < classes)))
            order, name = times.argsort(stable=True), " and ".join(train.class_names[label] for label in pair)
            tasks.append(Rows(rows[order], tested, name, _turned, values=(angles[order], test_angles[tested])))
        return tasks

    def _visits(self, rows: np.ndarray, label: int, rng: np.random.Generator) -> list[tuple[np.ndarray, ...]]:
        """Each one's rows, their angles, and their times as shares of the visit."""
        angles = 60 * (label - 1) + np.linspace(0, 360, len(rows), endpoint=False)
        # Mammoth's sizes and order, which settle each task's last batch. A small class still lasts for all visits.
        count, cuts = 2 * self.rounds, np.arange(1, 2 * self.rounds)
        pools = np.split(rows, np.minimum(cuts * (len(rows) // count + 1), len(rows) - cuts[::-1]).clip(0))[::-1]
        parts = zip(pools, np.split(angles, np.cumsum([len(one) for one in pools[:-1]])), strict=True)
        return [
            (rng.choice(own, len(own)), turns, (np.arange(len(own)) + 0.5) / max(len(own), 1)) for own, turns in parts
        ]


def _turned(pixels: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """Anticlockwise, to the nearest pixel."""
    pictures = (Image.fromarray(one[..., 0] if one.shape[2] == 1 else one) for one in pixels)
    turned = [np.asarray(picture.rotate(angle)) for picture, angle in zip(pictures, angles, strict=True)]
    return np.reshape(turned, pixels.shape)
