"""A Hugging Face model's files, from the Hub or a folder, and what they say of its shape and preprocessing."""

import json
from pathlib import Path
from typing import Any

from cil_lightning.errors import UserError, import_extra
from cil_lightning.settings import Architecture

FAMILIES = {
    "vit": "vit",
    "dinov2": "dinov2",
    "dinov2_with_registers": "dinov2",
    "clip": "clip",
    "clip_vision_model": "clip",
}
# A config.json may leave out what equals its class's default in transformers.
DEFAULTS = {"hidden_size": 768, "num_hidden_layers": 12, "num_attention_heads": 12, "intermediate_size": 3072}
FAMILY_DEFAULTS: dict[str, dict[str, Any]] = {
    "vit": {"patch_size": 16, "layer_norm_eps": 1e-12, "hidden_act": "gelu"},
    "dinov2": {"patch_size": 14, "layer_norm_eps": 1e-6, "hidden_act": "gelu", "mlp_ratio": 4},
    "clip": {"patch_size": 32, "layer_norm_eps": 1e-5, "hidden_act": "quick_gelu"},
}
# For a folder without a preprocessor_config.json: that of the family's first release.
NORMALISATIONS = {
    "vit": ([0.5] * 3, [0.5] * 3),
    "dinov2": ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
    "clip": ([0.48145466, 0.4578275, 0.40821073], [0.26862954, 0.26130258, 0.27577711]),
}


def model_file(name: str, file: str) -> Path | None:
    """None if the model has no such file."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder / file if (folder / file).is_file() else None
    hub, errors = (import_extra(module, "hf") for module in ("huggingface_hub", "huggingface_hub.errors"))
    try:
        return Path(hub.hf_hub_download(name, file))
    except errors.RemoteEntryNotFoundError:
        return None
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise UserError(f"backbone.name={name} is no folder, and the Hub did not give its {file}: {cause}") from error


def describe(name: str) -> tuple[Architecture, dict[str, Any]]:
    """With the model's own values for the keys of `dataset`."""
    config = _read(name, "config.json")
    if (family := FAMILIES.get(kind := str(config.get("model_type")))) is None:
        found = f"a '{kind}' model" if config else "without a config.json"
        raise UserError(f"backbone.name={name} is {found}. backbone=hf takes ViT, DINOv2 and CLIP; try backbone=timm.")
    config = (
        DEFAULTS | FAMILY_DEFAULTS[family] | (config.get("vision_config_dict") or config.get("vision_config", config))
    )
    if config["hidden_act"] not in ("gelu", "quick_gelu") or config.get("num_channels", 3) != 3:
        raise UserError(f"backbone.name={name} must take RGB images, and use gelu or quick_gelu.")
    width, gated = config["hidden_size"], config.get("use_swiglu_ffn", False)
    hidden = int(width * config["mlp_ratio"]) if family == "dinov2" else config["intermediate_size"]
    architecture = Architecture(
        family=family,
        width=width,
        depth=config["num_hidden_layers"],
        heads=config["num_attention_heads"],
        hidden_width=2 * ((int(hidden * 2 / 3) + 7) // 8 * 8) if gated else hidden,
        patch=config["patch_size"],
        eps=config["layer_norm_eps"],
        activation="swiglu" if gated else config["hidden_act"],
        qkv_bias=config.get("qkv_bias", True),
        registers=config.get("num_register_tokens", 4) if kind == "dinov2_with_registers" else 0,
    )
    return architecture, _preprocessing(family, _read(name, "preprocessor_config.json"), config.get("image_size", 224))


def _preprocessing(family: str, processor: dict[str, Any], trained_size: int) -> dict[str, Any]:
    size = processor.get("size", trained_size)
    # A bare number is a square for ViT's processor, and the shorter side for the others'.
    keeps_shape = "shortest_edge" in size if isinstance(size, dict) else family != "vit"
    side = _side(size)
    crop = _side(processor.get("crop_size") or side) if processor.get("do_center_crop", family != "vit") else side
    (mean, std), normalises = NORMALISATIONS[family], processor.get("do_normalize", True)
    return {
        "image_size": crop,
        "mean": processor.get("image_mean", mean) if normalises else [0] * 3,
        "std": processor.get("image_std", std) if normalises else [1] * 3,
        "crop_fraction": min(crop / side, 1),
        "resize": "crop" if keeps_shape else "stretch",
    }


def _side(size: int | dict[str, int]) -> int:
    return size if isinstance(size, int) else size.get("shortest_edge") or size["height"]


def _read(name: str, file: str) -> dict[str, Any]:
    if (path := model_file(name, file)) is None:
        return {}
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise UserError(f"{path} is not a JSON object: {error}") from None
