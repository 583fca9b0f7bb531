"""Backbones from timm's registry, and what a downloaded model's folder says of one."""

from collections.abc import Callable
from contextlib import suppress
from inspect import signature
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from torch import nn

from cil_lightning.common.errors import UserError, shortlist, suggest
from cil_lightning.nets.backbones.weights import Weights, WeightsFile

# Of the arguments that a saved model was made with, these leave its features as they are.
HARMLESS_ARGUMENTS = {"num_classes", "img_size", "dynamic_img_size", "strict_img_size", "in_chans"}


def registry_entry(name: str | None) -> Any:
    """Hub and folder addresses are refused, as a stored run could name one."""
    import timm  # It takes seconds.

    if not name:
        raise UserError("backbone=timm needs a model, such as backbone.name=resnet18.a1_in1k.")
    try:
        entry = timm.models.get_pretrained_cfg(name)
    except RuntimeError:
        entry = None
    if entry is None:
        nearest = suggest(Path(name).name, timm.list_pretrained())
        raise UserError(f"timm has no model '{name}', and that is no folder with a config.json. {nearest}")
    return entry


def saved_model(config: dict[str, Any], folder: Path) -> tuple[str, dict[str, Any]]:
    """From the folder's config.json, the model's name in the registry and its own values for that entry."""
    import timm

    name, entry = str(config["architecture"]), config.get("pretrained_cfg", config)
    if timm.is_model_pretrained(tagged := f"{name}.{entry.get('tag')}"):
        name = tagged
    arguments = config.get("model_args") or {}
    own = [key for key in arguments if key not in HARMLESS_ARGUMENTS and "drop" not in key]
    # timm saves the pooling even where it is the default.
    if "global_pool" in own and _outline(name, global_pool=arguments["global_pool"]) == _outline(name):
        own.remove("global_pool")
    if own:
        raise UserError(
            f"The model in {folder} is {name} with its own {shortlist(own)}. Build it with +backbone._target_, and "
            "give its file as backbone.weights."
        )
    return name, entry


def _outline(name: str, **options: Any) -> tuple[str, str]:
    with torch.random.fork_rng(devices=[]):
        model = _create(name, registry_entry(name).input_size[-1], **options)
    return repr(model), str(getattr(model, "global_pool", None))


def timm_backbone(
    image_size: int,
    pretrained: bool,
    name: str | None = None,
    revision: str | None = None,
    file: WeightsFile | None = None,
) -> nn.Module:
    entry = registry_entry(name)
    options: dict[str, Any] = {"img_size": image_size} if entry.fixed_input_size else {}
    if file is None:
        options |= {"pretrained_cfg_overlay": {"hf_hub_id": f"{entry.hf_hub_id}@{revision}"}} if revision else {}
        return _create(str(name), image_size, pretrained=pretrained, **options)
    # timm's loader passes over missing weights. We need only the filter that it would be given, which is not public.
    with mock.patch("timm.models._builder.load_pretrained") as loader:
        model = _create(str(name), image_size, pretrained=True, **options)
    translate = _translation(model, loader.call_args.kwargs["filter_fn"], entry.classifier)
    file.load_into(model, translate, _from_jax(model, file.path) if file.path.suffix == ".npz" else None)
    return model


def _create(name: str, image_size: int, **options: Any) -> nn.Module:
    import timm

    try:
        return timm.create_model(name, num_classes=0, **options)
    except Exception as error:
        cause = " ".join(str(error).split())[:400]
        raise UserError(f"timm could not build or download '{name}' for {image_size} pixels: {cause}") from error


def _translation(
    model: nn.Module, timms: Callable[..., Weights] | None, classifier: str | tuple[str, ...] | None
) -> Callable[[Weights], Weights]:
    """timm's filter resamples the positions, and reads the layouts of the model's authors."""
    heads = tuple(
        f"{name.partition('.')[0]}." for name in ([classifier] if isinstance(classifier, str) else classifier or ())
    )

    def translate(weights: Weights) -> Weights:
        if timms:
            with suppress(Exception):  # They are then not of this model, and are refused as they stand.
                weights = timms(*(dict(weights), model)[: len(signature(timms).parameters)])
        own = model.state_dict()
        return {name: one for name, one in weights.items() if name in own or not name.startswith(heads)}

    return translate


def _from_jax(model: Any, file: Path) -> Weights:
    """timm writes these straight into the model, so NaN marks what the file does not give."""
    weights = model.state_dict()
    for one in weights.values():
        one.fill_(float("nan") if one.is_floating_point() else 0)
    try:
        model.load_pretrained(str(file))
    except Exception as error:
        raise UserError(f"{file} is not a JAX checkpoint of this backbone: {error}") from error
    return {name: one.clone() for name, one in weights.items() if not one.isnan().any()}
