"""Builds a backbone, ours or a user's, and reads features from what it returns."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from cil_lightning.errors import UserError
from cil_lightning.nets import resnets, small
from cil_lightning.nets.pretrained import timm_backbone
from cil_lightning.recipes import find, instantiate, parameters
from cil_lightning.settings import TARGET, Settings

BACKBONES: dict[str, Callable[..., nn.Module]] = {
    "lenet": small.lenet,
    "mobilenetv2": small.mobilenetv2,
    "resnet18": resnets.resnet18,
    "resnet18_slim": resnets.resnet18_slim,
    "resnet32": resnets.resnet32,
    "timm": timm_backbone,
}


def build_backbone(settings: Settings, load_weights: bool) -> nn.Module:
    """A builder gets the image's size, and the keys of `backbone`, if it has parameters of those names."""
    chosen, code_dirs = settings.backbone, settings.origin.code_dirs
    if chosen.kind == "custom" and TARGET not in chosen.options:
        raise UserError("backbone.kind=custom needs +backbone._target_=module.callable.")
    kind = find(str(chosen.options[TARGET]), code_dirs) if TARGET in chosen.options else BACKBONES[chosen.kind]
    offered = chosen.model_dump(exclude={"kind"}, exclude_none=True) | {
        "image_size": settings.dataset.network_size,
        "pretrained": chosen.pretrained and load_weights,
    }
    options = {name: value for name, value in offered.items() if name in parameters(kind)}
    if TARGET not in chosen.options:
        return kind(**options).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    if chosen.name and "name" not in options:
        raise UserError(f"{chosen.options[TARGET]} has no parameter 'name'. Drop backbone.name.")
    backbone = instantiate("backbone", options | chosen.options, code_dirs)
    if not isinstance(backbone, nn.Module):
        raise UserError(f"_target_: {chosen.options[TARGET]} gave a {type(backbone).__name__}, not a torch module.")
    return backbone


def as_features(output: Any) -> Tensor:
    """N×d, from that, from maps to average, or from a mapping's "features" as PyCIL's networks return them."""
    if isinstance(output, Mapping) and "features" in output:
        output = output["features"]
    if not isinstance(output, Tensor) or output.ndim not in (2, 4):
        found = f"a tensor of shape {tuple(output.shape)}" if isinstance(output, Tensor) else type(output).__name__
        raise UserError(f"A backbone must return N×d features or N×C×H×W maps, but this one returns {found}.")
    return output if output.ndim == 2 else output.mean((2, 3))
