"""The optimiser's state from one stage to the next, under `train.carry_state`."""

from typing import Any

import torch
from torch import Tensor

from cil_lightning.engine.step.stepper import Stepper

# By the optimiser's class and the parameter's name: its shape and its state, on the host.
Carried = dict[str, tuple[list[int], dict[str, Any]]]


def state_to_carry(stepper: Stepper) -> Carried:
    state = stepper.optimiser.torch.state
    return {
        key: (list(parameter.shape), {name: _on_host(value) for name, value in state[parameter].items()})
        for parameter, key in _keys(stepper).items()
        if state.get(parameter)
    }


def take_over(stepper: Stepper, carried: Carried) -> None:
    """A parameter that has grown, as the head does, starts its further entries at zero."""
    keys, state = _keys(stepper), {}
    for number, parameter in enumerate(
        one for group in stepper.optimiser.torch.param_groups for one in group["params"]
    ):
        shape, values = carried.get(keys[parameter], ([], {}))
        shapes = {tuple(one.shape) for one in values.values() if isinstance(one, Tensor) and one.ndim}
        if values and (shape == list(parameter.shape) or (len(shape) == parameter.ndim and shapes <= {tuple(shape)})):
            state[number] = {name: _fitted(value, shape, parameter) for name, value in values.items()}
    stepper.optimiser.load(state)


def _keys(stepper: Stepper) -> dict[Tensor, str]:
    kind = type(stepper.optimiser.torch).__name__
    return {parameter: f"{kind} {name}" for name, parameter in stepper.learner.named_parameters()}


def _on_host(value: Any) -> Any:
    return value.detach().to("cpu", copy=True) if isinstance(value, Tensor) else value


def _fitted(value: Any, shape: list[int], parameter: Tensor) -> Any:
    if not isinstance(value, Tensor) or list(value.shape) != shape:
        return _on_host(value)
    fitted, shared = (
        torch.zeros_like(parameter),
        tuple(slice(min(sizes)) for sizes in zip(shape, parameter.shape, strict=True)),
    )
    fitted[shared] = value[shared].to(parameter.device)
    return fitted
