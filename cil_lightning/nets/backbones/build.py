"""Builds a backbone, ours or a user's, and reads features from what it returns."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from cil_lightning.common.errors import UserError
from cil_lightning.config.factories import find, instantiate, parameters
from cil_lightning.config.settings import TARGET, Backbone, Settings
from cil_lightning.nets.backbones import resnets, small
from cil_lightning.nets.backbones.channels_last import to_channels_last
from cil_lightning.nets.backbones.hub import hub_backbone
from cil_lightning.nets.backbones.timm_models import timm_backbone
from cil_lightning.nets.backbones.weights import WeightsFile, file_digest

BACKBONES: dict[str, Callable[..., nn.Module]] = {
    "hf": hub_backbone,
    "lenet": small.lenet,
    "mlp": small.mlp,
    "mobilenetv2": small.mobilenetv2,
    "resnet8": resnets.resnet8,
    "resnet18": resnets.resnet18,
    "resnet18_online": resnets.resnet18_online,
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
    for key in ("widths", "glorot"):
        if getattr(chosen, key) and chosen.kind != "custom" and key not in parameters(kind):
            takers = " or ".join(name for name, one in BACKBONES.items() if key in parameters(one))
            raise UserError(f"backbone.{key} does not apply to {chosen.kind}. Drop it, or set backbone={takers}.")
    file = _weights_file(chosen) if load_weights else None
    offered = {name: value for name, value in chosen if name not in ("kind", "weights") and value is not None} | {
        "image_size": settings.dataset.network_size,
        "pretrained": chosen.pretrained and load_weights,
    }
    if TARGET in chosen.options:
        backbone = _users(chosen, kind, offered | ({"pretrained": False} if chosen.weights_digest else {}), code_dirs)
    else:
        ours = {"file": file, "grey": settings.dataset.grey}
        options = {name: value for name, value in (offered | ours).items() if name in parameters(kind)}
        backbone = to_channels_last(kind(**options))
        file = None if "file" in options else file
    if file:
        file.load_into(backbone)
    return backbone


def _users(chosen: Backbone, kind: Callable, offered: dict[str, Any], code_dirs: list[str]) -> nn.Module:
    target, named_weights = chosen.options[TARGET], chosen.weights and not chosen.weights_digest
    options = {name: value for name, value in offered.items() if name in parameters(kind)}
    if chosen.name and "name" not in options:
        raise UserError(f"{target} has no parameter 'name'. Drop backbone.name.")
    if chosen.pretrained and not chosen.weights and "pretrained" not in options:
        raise UserError(f"{target} has no parameter 'pretrained'. Set backbone.weights, or drop backbone.pretrained.")
    if named_weights and "weights" not in parameters(kind):
        raise UserError(f"backbone.weights={chosen.weights} is not a file, and {target} has no parameter 'weights'.")
    options |= {"weights": chosen.weights} if named_weights else {}
    options |= {"revision": chosen.revision} if chosen.revision else {}
    backbone = instantiate("backbone", options | chosen.options, code_dirs)
    if not isinstance(backbone, nn.Module):
        raise UserError(f"_target_: {target} gave a {type(backbone).__name__}, not a torch module.")
    return backbone


def _weights_file(chosen: Backbone) -> WeightsFile | None:
    if not (chosen.weights and chosen.weights_digest):
        return None
    if not (file := Path(chosen.weights)).is_file() or file_digest(file) != chosen.weights_digest:
        raise UserError(f"backbone.weights={file} is gone, or has changed since the run began. Put it back.")
    return WeightsFile(file, chosen.weights_prefix)


def as_features(output: Any) -> Tensor:
    """A backbone's output as N×d features. It may be those, maps to average, or a mapping with "features"."""
    if isinstance(output, Mapping) and "features" in output:
        output = output["features"]
    if not isinstance(output, Tensor) or output.ndim not in (2, 4):
        found = f"a tensor of shape {tuple(output.shape)}" if isinstance(output, Tensor) else type(output).__name__
        raise UserError(f"A backbone must return N×d features or N×C×H×W maps, but this one returns {found}.")
    return output if output.ndim == 2 else output.mean((2, 3))
