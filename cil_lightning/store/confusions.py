"""A confusion matrix in results.json: whole for few classes, and otherwise only its cells that are not 0."""

from collections.abc import Mapping
from typing import Any

import numpy as np

MOST_CLASSES_WHOLE = 200
COLUMNS = ("true", "predicted", "images")


def store_confusion(scores: dict[str, Any], counts: list[list[int]]) -> None:
    scores.pop("confusions", None)
    scores["confusion_matrix"] = counts if len(counts) <= MOST_CLASSES_WHOLE else None
    if scores["confusion_matrix"] is None:
        matrix = np.array(counts)
        cells = [*matrix.nonzero(), matrix[matrix > 0]]
        scores["confusions"] = {"classes": len(counts)} | {
            name: one.tolist() for name, one in zip(COLUMNS, cells, strict=True)
        }


def confusion_in(scores: Mapping[str, Any]) -> np.ndarray:
    if scores["confusion_matrix"] is not None:
        return np.array(scores["confusion_matrix"], np.int64)
    true, predicted, images = (scores["confusions"][name] for name in COLUMNS)
    matrix = np.zeros((scores["confusions"]["classes"],) * 2, np.int64)
    matrix[true, predicted] = images
    return matrix
