"""Backbones from timm."""

from typing import Any

from torch import nn

from cil_lightning.errors import UserError, import_extra, suggest


def timm_description(name: str | None) -> Any:
    """The model's entry in timm's registry. Hub and folder addresses are refused, as a stored run could name one."""
    timm = import_extra("timm", "timm")
    if not name:
        raise UserError("backbone=timm needs a model, such as backbone.name=resnet18.a1_in1k.")
    try:
        description = timm.models.get_pretrained_cfg(name)
    except RuntimeError:
        description = None
    if description is None:
        raise UserError(f"timm has no model '{name}'. {suggest(name, timm.list_pretrained())}")
    return description


def timm_backbone(image_size: int, pretrained: bool, name: str | None = None) -> nn.Module:
    sized = {"img_size": image_size} if timm_description(name).fixed_input_size else {}
    try:
        model = import_extra("timm", "timm").create_model(name, pretrained=pretrained, num_classes=0, **sized)
    except Exception as error:
        raise UserError(f"timm could not build or download '{name}' for {image_size} pixels: {error}") from error
    return model
