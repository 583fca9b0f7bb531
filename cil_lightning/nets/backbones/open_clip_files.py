"""A model that open_clip saved, put as transformers would have saved it."""

import re
from typing import Any

from cil_lightning.common.errors import UserError
from cil_lightning.nets.backbones.weights import Weights

CONFIG = "open_clip_config.json"
WEIGHTS = ("open_clip_model.safetensors", "open_clip_pytorch_model.bin")
# open_clip's defaults. Any further key makes a tower another kind of network.
VISION = {"layers": 12, "width": 768, "head_width": 64, "mlp_ratio": 4, "patch_size": 16, "image_size": 224}
TEXT = {"layers": 12, "width": 512, "heads": 8, "mlp_ratio": 4, "context_length": 77, "vocab_size": 49408}
# With this number, transformers reads a sentence at its highest token, as open_clip does.
AT_HIGHEST_TOKEN = 2
RENAMES = {
    r"^transformer\.resblocks": "text_model.encoder.layers",
    r"^visual\.transformer\.resblocks": "vision_model.encoder.layers",
    r"^token_embedding": "text_model.embeddings.token_embedding",
    r"^positional_embedding": "text_model.embeddings.position_embedding.weight",
    r"^ln_final": "text_model.final_layer_norm",
    r"^visual\.class_embedding": "vision_model.embeddings.class_embedding",
    r"^visual\.conv1": "vision_model.embeddings.patch_embedding",
    r"^visual\.positional_embedding": "vision_model.embeddings.position_embedding.weight",
    r"^visual\.ln_pre": "vision_model.pre_layrnorm",
    r"^visual\.ln_post": "vision_model.post_layernorm",
    r"\.ln_(\d)": r".layer_norm\1",
    r"\.attn\.": ".self_attn.",
    r"\.c_fc": ".fc1",
    r"\.c_proj": ".fc2",
}
PROJECTIONS = {"text_projection": "text_projection.weight", "visual.proj": "visual_projection.weight"}


def transformers_config(name: str, saved: dict[str, Any]) -> dict[str, Any]:
    """Its config.json, with its preprocessor's under `preprocessor`."""
    model, pixels = saved.get("model_cfg") or {}, saved.get("preprocess_cfg") or {}
    vision, text = VISION | model.get("vision_cfg", {}), TEXT | model.get("text_cfg", {})
    unknown = (
        {*model} - {"embed_dim", "quick_gelu", "vision_cfg", "text_cfg"} | {*vision} - {*VISION} | {*text} - {*TEXT}
    )
    if unknown or "embed_dim" not in model or not isinstance(vision["layers"], int):
        cause = f", as it sets {min(unknown)}" if unknown else ""
        raise UserError(f"{name} is not one of open_clip's plain pairs of transformers{cause}.")

    def tower(own: dict[str, Any], heads: int) -> dict[str, Any]:
        sizes = {"hidden_size": own["width"], "intermediate_size": int(own["width"] * own["mlp_ratio"])}
        activation = "quick_gelu" if model.get("quick_gelu") else "gelu"
        return sizes | {"num_hidden_layers": own["layers"], "num_attention_heads": heads, "hidden_act": activation}

    words = {"vocab_size": text["vocab_size"], "max_position_embeddings": text["context_length"]}
    patches = {key: vision[key] for key in ("patch_size", "image_size")}
    return {
        "model_type": "clip",
        "projection_dim": model["embed_dim"],
        "vision_config": tower(vision, vision["width"] // vision["head_width"]) | patches,
        "text_config": tower(text, text["heads"]) | words | {"eos_token_id": AT_HIGHEST_TOKEN},
        "preprocessor": {f"image_{key}": pixels[key] for key in ("mean", "std") if key in pixels},
    }


def transformers_weights(theirs: Weights) -> Weights:
    """Any other library's stay as they are."""
    if "visual.conv1.weight" not in theirs:
        return theirs
    weights: Weights = {}
    for key, value in theirs.items():
        for pattern, replacement in RENAMES.items():
            key = re.sub(pattern, replacement, key)
        if "in_proj_" in key:
            weights |= {
                key.replace("in_proj_", f"{one}_proj."): part for one, part in zip("qkv", value.chunk(3), strict=True)
            }
        else:
            weights[PROJECTIONS.get(key, key)] = value.T if key in PROJECTIONS else value
    return weights
