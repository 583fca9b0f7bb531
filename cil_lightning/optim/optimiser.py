"""A schedule's optimiser, over groups of parameters with settings of their own."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn

from cil_lightning.common.errors import UserError
from cil_lightning.optim.muon import Muon
from cil_lightning.optim.own_parts import own_optimizer
from cil_lightning.optim.schedule import Schedule


@dataclass
class Group:
    """Parameters that depart from their stage's schedule. The rate falls as the schedule's does; 0 freezes them."""

    parameters: Iterable[nn.Parameter]  # or a module
    lr: float | None = None
    weight_decay: float | None = None
    warmup: float | None = None
    clip: float | None = None  # the largest norm of their gradient

    def __post_init__(self) -> None:
        given: Any = self.parameters
        if isinstance(given, Tensor):  # Its rows are no parameters, and the group would act on nothing.
            given = [given]
        self.parameters = list(given.parameters() if isinstance(given, nn.Module) else given)
        for name in ("lr", "weight_decay", "warmup", "clip"):
            if not (getattr(self, name) or 0) >= 0:
                raise UserError(f"A Group's {name} is {getattr(self, name)}, but cannot be negative.")


def trained(parameters: Iterable[nn.Parameter], groups: Sequence[Group]) -> list[tuple[Group, list[nn.Parameter]]]:
    """The trainable ones by group, those of none first. The last group that names a parameter has it."""
    groups = [Group([]), *groups]
    owners = {id(parameter): index for index, group in enumerate(groups) for parameter in group.parameters}
    members: list[list[nn.Parameter]] = [[] for _ in groups]
    for parameter in parameters:
        if parameter.requires_grad:
            members[owners.get(id(parameter), 0)].append(parameter)
    return [(group, found) for group, found in zip(groups, members, strict=True) if found and group.lr != 0]


def capped(groups: list[Group], module: nn.Module, rate: float, share: float) -> list[Group]:
    """The same groups, in which the module's parameters get at most a share of the schedule's `rate`."""
    own, result = set(module.parameters()), []
    for group in groups:
        lr = min(rate * share, rate if group.lr is None else group.lr)
        result += [group, replace(group, parameters=[one for one in group.parameters if one in own], lr=lr)]
    return result


class Optimiser:
    """Fused, with the rates in tensors, so that a captured step sees them change. A user's parts get plain ones."""

    def __init__(self, schedule: Schedule, parameters: Iterable[nn.Parameter], groups: Sequence[Group] = ()) -> None:
        self._groups, self._schedules = trained(parameters, groups), []
        self.parameters = [parameter for _, members in self._groups for parameter in members]
        entries: list[dict[str, Any]] = []
        self.is_own = schedule.has_own_parts
        for group, members in self._groups:
            departures: dict[str, Any] = {name: getattr(group, name) for name in ("lr", "weight_decay", "warmup")}
            own = replace(schedule, **{name: value for name, value in departures.items() if value is not None})
            for decayed in (True, False):
                if part := [one for one in members if (own.decay_biases or one.ndim > 1) == decayed]:
                    rate = float(own.lr) if self.is_own else torch.tensor(float(own.lr), device=part[0].device)
                    entries.append({"params": part, "weight_decay": own.weight_decay * decayed, "lr": rate})
                    self._schedules.append(own)
        self.warms_up = any(own.warmup for own in self._schedules)
        self.torch: torch.optim.Optimizer
        if isinstance(schedule.optimizer, dict):
            self.torch = own_optimizer(schedule.optimizer, entries, schedule.lr)
        elif schedule.optimizer == "sgd":
            self.torch = torch.optim.SGD(entries, momentum=schedule.momentum, fused=True)
            # The fused kernel makes these in its first step, and fails if a parameter or that step sits out.
            for parameter in self.parameters if schedule.momentum else ():
                self.torch.state[parameter]["momentum_buffer"] = torch.zeros_like(parameter)
        else:
            kind = {"adam": torch.optim.Adam, "adamw": torch.optim.AdamW, "muon": Muon}[schedule.optimizer]
            self.torch = kind(entries, eps=schedule.eps, fused=True, capturable=self.parameters[0].is_cuda)

    def set_rates(self, epoch: int, within: float = 1) -> None:
        for entry, schedule in zip(self.torch.param_groups, self._schedules, strict=True):
            if self.is_own:
                entry["lr"] = schedule.rate(epoch, within)
            else:
                entry["lr"].fill_(schedule.rate(epoch, within))

    def clip_groups(self) -> None:
        for group, members in self._groups:
            if group.clip:
                nn.utils.clip_grad_norm_(members, group.clip)

    @torch.no_grad()
    def flush_subnormals(self) -> None:
        """A dead unit's weights and moments decay to below 1e-38, where a CPU computes many times more slowly."""
        moments = (one for state in self.torch.state.values() for one in state.values() if isinstance(one, Tensor))
        for tensor in (one for one in (*self.parameters, *moments) if one.dtype == torch.float32):
            tensor.masked_fill_(tensor.abs() < torch.finfo(torch.float32).tiny, 0)

    def state(self) -> dict[int, Any]:
        return self.torch.state_dict()["state"]

    def group_state(self) -> list[dict[str, Any]]:
        """Some optimisers keep running values in their groups."""
        groups = self.torch.param_groups if self.is_own else []
        return [{key: one for key, one in group.items() if key not in ("params", "lr")} for group in groups]

    def load(self, state: dict[int, Any], groups: Sequence[dict[str, Any]] = ()) -> None:
        self.torch.load_state_dict({**self.torch.state_dict(), "state": self.state() | state})
        for group, stored in zip(self.torch.param_groups, groups, strict=False):
            group.update({key: one for key, one in stored.items() if key not in ("fused", "capturable")})
