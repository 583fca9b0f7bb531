"""The head's accuracy on held-out training images while a task trains."""

from collections.abc import Iterator

import torch
import torch.nn.functional as F
from torch import Tensor

from cil_lightning.data.batch import Inputs
from cil_lightning.data.images import Images
from cil_lightning.data.loader import Loader
from cil_lightning.features.extractor import inference_batch_size
from cil_lightning.learner.learner import Learner
from cil_lightning.ops.colour import to_unit_range


class Curve:
    """Sums the head's accuracy and loss on the validation images, over all ranks."""

    def __init__(self, learner: Learner, images: Images) -> None:
        self._learner, self.network = learner, learner.network
        size = min(
            learner.task.schedule.batch_size,
            inference_batch_size(self.network.size, learner.device) * learner.process_group.world_size,
        )
        self._loader = Loader(images, size, learner.process_group, learner.device, None, 0)
        self.steps = self._loader.steps
        self._sums = torch.empty(0)

    def batches(self) -> Iterator[Inputs]:
        """The validation batches in one mixed order, so that the first few are a fair sample."""
        return self._loader.epoch(0)

    def begin(self) -> None:
        self._learner.process_group.broadcast_module(
            self.network
        )  # The first rank's running statistics are those that stay.
        self._sums = torch.zeros(2, 3, device=self._learner.device)

    def add(self, batch: Inputs) -> Tensor:
        """Returns the logits."""
        network = self.network
        logits = network.correction(network.class_logits(network.plain_features(to_unit_range(batch.pixels))))
        logits = self._learner.as_given(logits, batch.labels)
        old = batch.labels < self._learner.old_classes
        values = [
            batch.weights,
            logits.argmax(1) == batch.labels,
            F.cross_entropy(logits, batch.labels, reduction="none"),
        ]
        self._sums += (torch.stack([old, ~old]) * batch.weights) @ torch.stack([one.float() for one in values], dim=1)
        return logits

    def figures(self) -> dict[str, float]:
        """The accuracies and the loss, over all ranks."""
        old, new = self._learner.process_group.sum(self._sums).cpu().double()
        parts = {"accuracy": old + new, "old_accuracy": old, "new_accuracy": new}
        figures = {f"val/{name}": float(100 * right / count) for name, (count, right, _) in parts.items() if count}
        return figures | {"val/loss": float((old + new)[2] / (old + new)[0])}
