"""The classes that a stream without boundaries has shown so far."""

import torch
from torch import Tensor, nn

from cil_lightning.data.batch import Batch
from cil_lightning.ops.process_group import ProcessGroup


class SeenClasses(nn.Module):
    """The head has every class from the start, and only these compete in the cross-entropy."""

    images: Tensor  # of each class

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("images", torch.empty(0))

    def add(self, batch: Batch, process_group: ProcessGroup) -> None:
        self.images += process_group.sum(torch.zeros_like(self.images).index_add_(0, batch.classes, batch.weights))
