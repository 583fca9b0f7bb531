"""Hugging Face's image towers as timm's VisionTransformer, so that one `Transformer` serves both libraries."""

import math
import re
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from timm.layers import Mlp, SwiGLUPacked
from timm.models.vision_transformer import VisionTransformer
from torch import Tensor, nn

from cil_lightning.common.errors import UserError
from cil_lightning.config.settings import Architecture
from cil_lightning.nets.backbones.weights import Weights
from cil_lightning.nets.transformer import Transformer

# From the names in the families' files to timm's, in turn.
RENAMES = {
    r"^embeddings\.": "",
    r"^encoder\.layers?\.": "blocks.",
    r"^(post_)?layernorm\.": "norm.",
    r"^pre_layrnorm\.": "norm_pre.",
    r"^patch_embeddings?(\.projection)?": "patch_embed.proj",
    r"^position_embedding(s|\.weight)": "pos_embed",
    r"^class_embedding": "cls_token",
    r"^register_tokens": "reg_token",
    r"layernorm_before|layer_norm1": "norm1",
    r"layernorm_after|layer_norm2": "norm2",
    r"attention\.attention\.([qkv])\w+|self_attn\.([qkv])_proj": r"attn.\1\2",
    r"attention\.output\.dense|self_attn\.out_proj": "attn.proj",
    r"intermediate\.dense|mlp\.weights_in": "mlp.fc1",
    r"output\.dense|mlp\.weights_out": "mlp.fc2",
    r"layer_scale(\d)\.lambda1": r"ls\1.gamma",
    r"^head\.probe": "attn_pool.latent",
    r"^head\.attention\.out_proj": "attn_pool.proj",
    r"^head\.layernorm": "attn_pool.norm",
    r"^head\.mlp": "attn_pool.mlp",
}


class HubModel(VisionTransformer):
    """A Hugging Face model's architecture, built from timm's layers."""

    def forward(self, x: Tensor, *_: Any, **__: Any) -> Tensor:
        return Transformer(self)(x) if self.has_class_token else super().forward(x)


def build(shape: Architecture, image_size: int) -> HubModel:
    if image_size < shape.patch:
        raise UserError(f"dataset.image_size={image_size} is less than one of the backbone's patches, {shape.patch}.")
    gated = shape.activation == "swiglu"
    activation: Any = {"gelu_pytorch_tanh": "gelu_tanh", "swiglu": "silu"}.get(shape.activation, shape.activation)
    return HubModel(
        img_size=image_size,
        patch_size=shape.patch,
        num_classes=0,
        embed_dim=shape.width,
        depth=shape.depth,
        num_heads=shape.heads,
        mlp_ratio=(shape.hidden_width + 0.5) / shape.width,  # timm rounds down.
        qkv_bias=shape.qkv_bias,
        init_values=1.0 if shape.family == "dinov2" else None,
        class_token=shape.family != "siglip",
        global_pool="map" if shape.family == "siglip" else "token",
        reg_tokens=shape.registers,
        pre_norm=shape.family == "clip",
        norm_layer=partial(nn.LayerNorm, eps=shape.eps),
        act_layer=activation,
        mlp_layer=SwiGLUPacked if gated else Mlp,  # type: ignore[arg-type]
    )


def in_timms_layout(model: HubModel, theirs: Weights) -> Weights:
    weights = {}
    for key, value in theirs.items():
        for pattern, replacement in RENAMES.items():
            key = re.sub(pattern, replacement, key)
        weights[key] = value
    for key in [key for key in weights if ".attn.q." in key]:
        parts = [weights.pop(key.replace(".q.", f".{letter}."), torch.empty(0)) for letter in "qkv"]
        weights[key.replace(".q.", ".qkv.")] = torch.cat(parts)
    for kind in ("weight", "bias"):
        if (packed := weights.pop(f"head.attention.in_proj_{kind}", None)) is not None:
            weights[f"attn_pool.q.{kind}"], weights[f"attn_pool.kv.{kind}"] = packed.tensor_split([len(packed) // 3])
    if has_class_token := "cls_token" in weights:
        weights["cls_token"] = weights["cls_token"].reshape(1, 1, -1)
    if "pos_embed" in weights and (has_class_token or "attn_pool.latent" in weights):
        side, registers = model.patch_embed.grid_size[0], model.num_reg_tokens
        weights["pos_embed"] = _positions(weights["pos_embed"].float(), side, int(has_class_token), registers)
    return weights


def _positions(stored: Tensor, side: int, class_tokens: int, registers: int) -> Tensor:
    """Resampled once, as transformers does in each pass. Registers have no position."""
    first, grid = stored.reshape(-1, stored.shape[-1]).tensor_split([class_tokens])
    if (old := math.isqrt(len(grid))) != side:
        maps = grid.T.reshape(1, -1, old, old)
        grid = F.interpolate(maps, size=side, mode="bicubic", antialias=bool(registers))[0].flatten(1).T
    return torch.cat([first, first.new_zeros(registers, first.shape[1]), grid])[None]
