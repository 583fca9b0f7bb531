"""A Hugging Face model's files, from the Hub or a folder, and what they say of its shape and preprocessing."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from torch import nn

from cil_lightning.common.errors import UserError
from cil_lightning.config.settings import Architecture
from cil_lightning.nets.backbones import open_clip_files
from cil_lightning.nets.backbones.weight_files import read_tensors
from cil_lightning.nets.backbones.weights import WeightsFile

FAMILIES = {
    "vit": "vit",
    "dinov2": "dinov2",
    "dinov2_with_registers": "dinov2",
    "clip": "clip",
    "clip_vision_model": "clip",
    "siglip": "siglip",
    "siglip_vision_model": "siglip",
}
# A config.json may leave out what equals its class's default in transformers.
DEFAULTS = {"hidden_size": 768, "num_hidden_layers": 12, "num_attention_heads": 12, "intermediate_size": 3072}
FAMILY_DEFAULTS: dict[str, dict[str, Any]] = {
    "vit": {"patch_size": 16, "layer_norm_eps": 1e-12, "hidden_act": "gelu"},
    "dinov2": {"patch_size": 14, "layer_norm_eps": 1e-6, "hidden_act": "gelu", "mlp_ratio": 4},
    "clip": {"patch_size": 32, "layer_norm_eps": 1e-5, "hidden_act": "quick_gelu"},
    "siglip": {"patch_size": 16, "layer_norm_eps": 1e-6, "hidden_act": "gelu_pytorch_tanh"},
}
# For a folder without a preprocessor_config.json: that of the family's first release.
NORMALISATIONS = {
    "vit": ([0.5] * 3, [0.5] * 3),
    "siglip": ([0.5] * 3, [0.5] * 3),
    "dinov2": ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
    "clip": ([0.48145466, 0.4578275, 0.40821073], [0.26862954, 0.26130258, 0.27577711]),
}


def hub_backbone(
    image_size: int,
    pretrained: bool,
    name: str,
    revision: str | None = None,
    hf_architecture: Architecture | None = None,
    file: WeightsFile | None = None,
) -> nn.Module:
    from cil_lightning.nets.backbones import hub_models  # It imports timm, which takes seconds.

    if hf_architecture is None:
        raise UserError("The run's config.yaml is damaged: it lacks backbone.hf_architecture.")
    model = hub_models.build(hf_architecture, image_size)
    if pretrained:
        file = file or WeightsFile(both_towers(name, revision))
        tensors = open_clip_files.transformers_weights(read_tensors(file.path))
        file.load_into(model, partial(hub_models.in_timms_layout, model), tensors)
    return model


def model_config(name: str, revision: str | None) -> dict[str, Any]:
    """Its config.json, or what stands for that in a model of open_clip's."""
    config = read_json(name, "config.json", revision)
    saved = {} if config.get("model_type") in FAMILIES else read_json(name, open_clip_files.CONFIG, revision)
    return open_clip_files.transformers_config(name, saved) if saved else config


def is_open_clips(config: dict[str, Any]) -> bool:
    return "preprocessor" in config


def both_towers(name: str, revision: str | None) -> Path:
    """The file of weights. Beside open_clip's, a model.safetensors is timm's, and has only the image tower."""
    names = open_clip_files.WEIGHTS if is_open_clips(model_config(name, revision)) else ()
    return next(filter(None, (model_file(name, one, revision) for one in names)), None) or weights_of(name, revision)


def weights_of(name: str, revision: str | None = None) -> Path:
    if file := model_file(name, "model.safetensors", revision) or model_file(name, "pytorch_model.bin", revision):
        return file
    raise UserError(f"{name} has no model.safetensors or pytorch_model.bin. Give a file as backbone.weights.")


def model_file(name: str, file: str, revision: str | None) -> Path | None:
    """None if the model has no such file."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder / file if (folder / file).is_file() else None
    import huggingface_hub as hub
    from huggingface_hub import errors

    try:
        return Path(hub.hf_hub_download(name, file, revision=revision))
    except errors.RemoteEntryNotFoundError:
        return None
    except errors.GatedRepoError as error:
        raise UserError(f"{name} is gated. Ask for access on its page on the Hub, and run `hf auth login`.") from error
    except errors.RepositoryNotFoundError as error:
        raise UserError(
            f"backbone.name={name} is no folder, and the Hub has no such model. If it is private, run `hf auth login`."
        ) from error
    except errors.RevisionNotFoundError as error:
        raise UserError(f"backbone.revision={revision} is no commit, tag or branch of {name}.") from error
    except Exception as error:
        offline = isinstance(error, errors.LocalEntryNotFoundError)
        if offline and hub.try_to_load_from_cache(name, file, revision=revision) is hub._CACHED_NO_EXIST:
            return None
        cause = str(error).strip().partition("\n")[0]
        raise UserError(f"backbone.name={name} is no folder, and the Hub did not give its {file}: {cause}") from error


def commit_of(name: str, revision: str | None) -> str | None:
    """The Hub's cache keeps a file in a folder that is named after its commit, so this works offline too."""
    config = model_file(name, "config.json", revision) or model_file(name, open_clip_files.CONFIG, revision)
    return config.parent.name if config else revision


def describe(name: str, revision: str | None) -> tuple[Architecture, dict[str, Any]]:
    """A model's architecture, and its own values for `dataset`. `image_size` is None if it takes no squares."""
    config = whole = model_config(name, revision)
    if (family := FAMILIES.get(kind := str(config.get("model_type")))) is None:
        if "architecture" in config:
            raise UserError(f"{name} is timm's model. Use backbone=timm backbone.name={name.rpartition('/')[2]}.")
        found = f"a '{kind}' model" if config else "without a config.json"
        raise UserError(
            f"backbone.name={name} is {found}, and backbone=hf takes ViT, DINOv2, CLIP and SigLIP. For another "
            "network, use a name in timm's registry, or +backbone._target_."
        )
    config = (
        DEFAULTS | FAMILY_DEFAULTS[family] | (config.get("vision_config_dict") or config.get("vision_config", config))
    )
    if config["hidden_act"] not in ("gelu", "gelu_pytorch_tanh", "quick_gelu") or config.get("num_channels", 3) != 3:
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
    processor = whole["preprocessor"] if is_open_clips(whole) else read_json(name, "preprocessor_config.json", revision)
    return architecture, _preprocessing(family, processor, config.get("image_size", 224))


def _preprocessing(family: str, processor: dict[str, Any], trained_size: int) -> dict[str, Any]:
    size = processor.get("size", trained_size)
    # A bare number is the shorter side for the processors that crop, and a square for the others.
    crops = family in ("dinov2", "clip")
    keeps_shape = "shortest_edge" in size if isinstance(size, dict) else crops
    seen = (processor.get("crop_size") or size) if processor.get("do_center_crop", crops) else size
    side, crop = _side(size), _side(seen)
    (mean, std), normalises = NORMALISATIONS[family], processor.get("do_normalize", True)
    # Our pixels lie in [0, 1], so the model's own range goes into its mean and deviation.
    white = round(255 * processor.get("rescale_factor", 1 / 255), 5) if processor.get("do_rescale", True) else 255
    return {
        "image_size": crop if isinstance(seen, int) or seen.get("width", crop) == crop else None,
        "mean": [one / white for one in processor.get("image_mean", mean)] if normalises else [0] * 3,
        "std": [one / white for one in (processor.get("image_std", std) if normalises else [1] * 3)],
        "crop_fraction": min(crop / side, 1),
        "resize": "crop" if keeps_shape else "stretch",
    }


def _side(size: int | dict[str, int]) -> int:
    return size if isinstance(size, int) else size.get("shortest_edge") or size["height"]


def read_json(name: str, file: str, revision: str | None) -> dict[str, Any]:
    if (path := model_file(name, file, revision)) is None:
        return {}
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise UserError(f"{path} is not a JSON object: {error}") from None
