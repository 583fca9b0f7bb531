"""Tries a user's transform, optimiser, scheduler and metrics on made-up values, so that a fault shows at start-up."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn

from cil_lightning.common.errors import UserError
from cil_lightning.common.seeds import streams_kept
from cil_lightning.config.factories import admit_code
from cil_lightning.config.settings import Settings
from cil_lightning.data.own_transform import try_transform
from cil_lightning.engine.scoring.own_metrics import own_metrics
from cil_lightning.nets.state import is_plain
from cil_lightning.optim.optimiser import Optimiser
from cil_lightning.optim.own_parts import Scheduler
from cil_lightning.optim.schedule import Schedule


@streams_kept()
def try_own_parts(settings: Settings, task_sizes: list[int]) -> None:
    admit_code(settings)
    try_transform(settings.dataset, settings.origin.code_dirs)
    for classes in {task_sizes[0], sum(task_sizes)} if settings.metrics else ():
        own_metrics(settings, torch.rand(2 * classes, classes).softmax(1), torch.arange(classes).repeat(2))
    for schedule in (Schedule.of_task(settings.train, index) for index in (0, 1)):
        if schedule.has_own_parts:
            _try_update(schedule)


def _try_update(schedule: Schedule) -> None:
    network = nn.Sequential(nn.Conv2d(1, 2, 1), nn.Flatten(), nn.Linear(2, 2))
    with _explained("train.optimizer", "It must take groups of any parameters, and step without a closure."):
        optimiser = Optimiser(schedule, network.parameters())
        network(torch.ones(1, 1, 1, 1)).sum().backward()
        optimiser.torch.step()
    if not is_plain([optimiser.state(), optimiser.group_state()]):
        raise UserError("train.optimizer keeps more than tensors and plain values, so the run could not be saved.")
    if schedule.scheduler is not None:
        with _explained("train.scheduler", "It must step without an argument."):
            Scheduler(schedule.scheduler, optimiser.torch, 100).go_to(1)


@contextmanager
def _explained(key: str, rule: str) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        raise UserError(f"{key} fails in a trial step ({type(error).__name__}: {error}). {rule}") from error
