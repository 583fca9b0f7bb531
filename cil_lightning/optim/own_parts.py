"""A user's optimiser and scheduler. Their folders are on Python's path by now."""

import warnings
from typing import Any

from torch.optim import Optimizer

from cil_lightning.common.errors import UserError
from cil_lightning.config.factories import instantiate
from cil_lightning.config.settings import TARGET, Options


def own_optimizer(written: Options, groups: list[dict[str, Any]], lr: float) -> Optimizer:
    for key in written.keys() & {"lr", "weight_decay"}:
        raise UserError(
            f"Each group of parameters brings its own {key}. Set train.{key} in place of train.optimizer.{key}."
        )
    optimizer = instantiate("train.optimizer", written, (), groups, offered={"lr": lr})
    if not isinstance(optimizer, Optimizer):
        raise UserError(f"_target_: {written[TARGET]} is not a torch Optimizer.")
    if "weight_decay" not in optimizer.defaults and any(group["weight_decay"] for group in groups):
        raise UserError(
            f"{written[TARGET]} has no weight decay. Set train.weight_decay=0, and train.first.weight_decay=0."
        )
    return optimizer


class Scheduler:
    """It follows from the number of its steps, so a resumed run takes those again and stores nothing of it."""

    def __init__(self, written: Options, optimizer: Optimizer, length: int) -> None:
        offered = {"T_max": length, "total_steps": length} if "steps_per_epoch" not in written else {}
        self._scheduler, self._steps = instantiate("train.scheduler", written, (), optimizer, offered=offered), 0

    def go_to(self, step: int) -> None:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*`lr_scheduler.step")
            for _ in range(self._steps, step):
                self._scheduler.step()
        self._steps = step
