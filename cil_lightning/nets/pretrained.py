"""Backbones from timm and Hugging Face. Each is given a file of weights only when it is to load them."""

from pathlib import Path
from typing import Any

from torch import nn

from cil_lightning.errors import UserError, suggest
from cil_lightning.settings import Architecture


def timm_description(name: str | None) -> Any:
    """The model's entry in timm's registry. Hub and folder addresses are refused, as a stored run could name one."""
    import timm  # It takes seconds.

    if not name:
        raise UserError("backbone=timm needs a model, such as backbone.name=resnet18.a1_in1k.")
    try:
        description = timm.models.get_pretrained_cfg(name)
    except RuntimeError:
        description = None
    if description is None:
        raise UserError(f"timm has no model '{name}'. {suggest(name, timm.list_pretrained())}")
    return description


def timm_backbone(
    image_size: int, pretrained: bool, name: str | None = None, revision: str | None = None, file: Path | None = None
) -> nn.Module:
    import timm

    description = timm_description(name)
    options: dict[str, Any] = {"img_size": image_size} if description.fixed_input_size else {}
    if file:  # timm then resamples the positions, and reads the model's older layouts.
        options["pretrained_cfg_overlay"] = {"file": str(file), "custom_load": file.suffix == ".npz"}
    elif revision:
        options["pretrained_cfg_overlay"] = {"hf_hub_id": f"{description.hf_hub_id}@{revision}"}
    try:
        return timm.create_model(str(name), pretrained=pretrained, num_classes=0, **options)
    except Exception as error:
        source = f"load {file} into" if file else "build or download"
        cause = " ".join(str(error).split())[:400]
        raise UserError(f"timm could not {source} '{name}' for {image_size} pixels: {cause}") from error


def hub_backbone(
    image_size: int,
    pretrained: bool,
    name: str,
    revision: str | None = None,
    hf_architecture: Architecture | None = None,
    file: Path | None = None,
) -> nn.Module:
    from cil_lightning.nets import hub_models

    if hf_architecture is None:
        raise UserError("The run's config.yaml is damaged: it lacks backbone.hf_architecture.")
    model = hub_models.build(hf_architecture, image_size)
    if pretrained:
        hub_models.load(model, name, revision, file)
    return model
