"""What a part is shown of a run at start-up."""

from dataclasses import dataclass

from cil_lightning.config.settings import MemoryBudget
from cil_lightning.nets.network import Network


@dataclass(frozen=True)
class Outline:
    """What is known of a run before it trains."""

    task_sizes: list[int]
    image_counts: list[int]  # training images of each class
    image_size: int
    memory: MemoryBudget
    network: Network  # a spare one, as it is before the first task
