"""The gradients of whole batches of a task's augmented images, taken after the task in training mode."""

from collections.abc import Callable
from itertools import islice

import torch
from torch import Tensor, nn

from cil_lightning import Batch, Task


def summed_powers(
    task: Task,
    parameters: list[nn.Parameter],
    objective: Callable[[Tensor, Tensor], Tensor],
    power: int,
    most_batches: int | None = None,
) -> tuple[list[Tensor], int]:
    """Σ |gradient|^power, and the number of batches. `objective(logits, classes)` gives one value a row."""
    network, batches = task.network.train(), 0
    totals = {one: torch.zeros_like(one) for one in parameters}
    trained = [one for one in totals if one.requires_grad]

    def values(batch: Batch) -> Tensor:
        return objective(network.class_logits(network.features(batch.images, exact=True)), batch.classes)

    with network.keeping_running_statistics():
        for batch in islice(task.batches(task.new_images, augment=True, shuffle=True), most_batches):
            batches += 1
            for parameter, gradient in zip(trained, task.gradients(values, batch, trained), strict=True):
                totals[parameter] += gradient.abs() ** power
    network.eval()
    return list(totals.values()), batches
