"""Tests for the signs of a network that did not learn. Each says what it saw, or returns None."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

# With fewer test images than these, a sign could be bad luck.
LEAST_IMAGES, LEAST_IMAGES_OF_A_CLASS = 8, 20
# In healthy networks the largest hundredth of the norms starts at about twice the median.
HEAVIEST_TAIL = 15
LARGEST_VALUE = 1e4


def chance_accuracy(confusion: Tensor, old_classes: int) -> str | None:
    """Test for accuracy near chance, by the mean over classes, where any blind rule scores 1/classes."""
    right, seen, classes = confusion.diagonal(), confusion.sum(1), len(confusion)
    if classes < 2 or seen.sum() < LEAST_IMAGES:
        return None
    accuracy = _class_mean(right, seen)
    if accuracy > _luck(seen, 1 / classes, margin=0.4):
        return None
    # A method that forgets all but its last task may be near chance over many classes, and yet have learned.
    new_right, new_seen = right[old_classes:], seen[old_classes:]
    guess = 1 / max(len(new_seen), 2)
    if old_classes and new_seen.any() and _class_mean(new_right, new_seen) > _luck(new_seen, guess, margin=0):
        return None
    return f"Accuracy is at chance: {accuracy:.1%} as the mean over classes, where guessing gives {1 / classes:.1%}."


def unpredicted_classes(
    confusion: Tensor, old_classes: int, names: Sequence[str], expected: Tensor | None = None
) -> tuple[str, list[str]] | None:
    """What was seen, and the names of the task's classes that it concerns. Only the `expected` classes count."""
    seen, predicted = confusion.sum(1)[old_classes:], confusion.sum(0)[old_classes:]
    seen = seen if expected is None else seen * expected[old_classes:]
    new_names, due = list(names[old_classes : len(confusion)]), int(seen.sum())
    if due >= LEAST_IMAGES and predicted.sum() <= 0.05 * due:
        return f"The new classes have {due} of the scored images but get {int(predicted.sum())} predictions", new_names
    never = ((predicted == 0) & (seen >= LEAST_IMAGES_OF_A_CLASS)).nonzero()[:, 0].tolist()
    if never:
        return "These new classes are never predicted", [new_names[index] for index in never]
    return None


def dead_features(norms: Tensor, sums: Tensor, squares: Tensor) -> str | None:
    """Test for dead features, from each image's norm, and each feature's sum and sum of squares over the images."""
    count, width = len(norms), len(sums)
    if count < LEAST_IMAGES or not norms.isfinite().all():
        return None
    if (silent := float((norms == 0).double().mean())) >= 0.5:
        return f"The features are dead: all zero for {silent:.0%} of the scored images."
    variances = squares / count - (sums / count).square()
    varying = int((variances > 1e-9 * squares.mean() / count).sum())
    if varying <= width // 100:
        return f"The features are dead: only {varying} of {width} differ from one image to another."
    return None


def exploding_features(norms: Tensor, width: int) -> str | None:
    if not norms.isfinite().all():
        return "The features have exploded: some are not finite."
    if len(norms) < LEAST_IMAGES:
        return None
    median, top = (float(norms.kthvalue(math.ceil(share * len(norms))).values) for share in (0.5, 0.99))
    if median > LARGEST_VALUE * math.sqrt(width) or top > HEAVIEST_TAIL * median > 0:
        return f"The features have exploded: their median norm is {median:.3g}, and 1% reach {top:.3g} or more."
    return None


def _class_mean(right: Tensor, seen: Tensor) -> float:
    return float((right[seen > 0] / seen[seen > 0]).mean())


def _luck(seen: Tensor, chance: float, margin: float) -> float:
    """The most that counts as chance: two standard errors or a share more, but never a quarter of the way to 100%."""
    counts = seen[seen > 0].to(torch.float64)
    error = math.sqrt(chance * (1 - chance) * float((1 / counts).sum())) / len(counts)
    return chance + min(max(2 * error, margin * chance * (1 - chance)), (1 - chance) / 4)
