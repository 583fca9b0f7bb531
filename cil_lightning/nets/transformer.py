"""One pass through a vision transformer, with whatever a method adds to it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from types import MappingProxyType
from typing import Any, cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from cil_lightning.common.errors import UserError
from cil_lightning.nets.layers import is_hooked

Addition = Callable[[Tensor], Tensor]
Prefix = tuple[Tensor, Tensor]
SITES = ("qkv", "hidden", "mlp")
NOTHING: Mapping[Any, Any] = MappingProxyType({})


class Transformer:
    """A view of a backbone that is timm's VisionTransformer, as Hugging Face's models are here too. It owns nothing.

    `additions` are functions by site, with blocks counted from 0:

    - "qkv_3" maps the input of block 3's attention to a term of its queries, keys and values, side by side;
    - "hidden_3" maps the input of its MLP to a term of that MLP's first layer;
    - "mlp_3" maps the stream after its attention to a term of the block's output.

    `prefixes` give a block N×length×width further keys and values, already projected.
    """

    def __init__(self, backbone: nn.Module, least_depth: int = 1) -> None:
        if not _is_plain(backbone):
            raise UserError(
                "The method needs a plain vision transformer, such as backbone=hf, or backbone=timm "
                "backbone.name=vit_base_patch16_224.augreg_in21k."
            )
        self.model = model = cast(Any, backbone)
        self.depth, self.width = len(model.blocks), int(model.embed_dim)
        if self.depth < least_depth:
            raise UserError(f"The method changes {least_depth} blocks, but the backbone has {self.depth}.")

    def __call__(self, images: Tensor, additions: Any = NOTHING, prefixes: Mapping[int, Prefix] = NOTHING) -> Tensor:
        """The class token's features, or those that a model without one pools."""
        return self.encode(self.tokens(images), additions, prefixes)[:, 0]

    @property
    def hidden_width(self) -> int:
        return self.model.blocks[0].mlp.fc1.out_features

    @property
    def class_position(self) -> Tensor | float:
        if not self.model.has_class_token:
            raise UserError("The method needs a vision transformer with a class token, which this backbone lacks.")
        return 0.0 if self.model.no_embed_class else self.model.pos_embed[:, :1]

    def tokens(self, images: Tensor) -> Tensor:
        """The embedded tokens of normalised images, with their positions. The class token is the first."""
        return self.model._pos_embed(self.model.patch_embed(images))

    def encode(
        self, tokens: Tensor, additions: Any = NOTHING, prefixes: Mapping[int, Prefix] = NOTHING, keep: int | None = 1
    ) -> Tensor:
        """The outputs of the first `keep` tokens, or of all. The last block spares itself the others.

        Where a model pools by attention, as SigLIP does, the pooled features stand for a class token's output.
        """
        if keep == 1 and not self.model.has_class_token:
            return self.model.attn_pool(self.encode(tokens, additions, prefixes, keep=None))[:, None]
        tokens = self.model.norm_pre(tokens)
        for index, block in enumerate(self.model.blocks):
            own = {site: additions[f"{site}_{index}"] for site in SITES if f"{site}_{index}" in additions}
            spare = index == self.depth - 1 and keep is not None and not is_hooked(block, self.model.norm)
            if own or spare or index in prefixes:
                with _changed(block, own, prefixes.get(index), keep if spare else None):
                    tokens = block(tokens)
            else:
                tokens = block(tokens)
        return self.model.fc_norm(self.model.norm(tokens))[:, :keep]


def _is_plain(backbone: Any) -> bool:
    if not hasattr(backbone, "_pos_embed"):
        return False
    from timm.models.vision_transformer import Attention, Block, VisionTransformer

    return (
        isinstance(backbone, VisionTransformer)
        and (backbone.global_pool, backbone.has_class_token, backbone.num_classes)
        in (("token", True, 0), ("map", False, 0))
        and backbone.pos_embed is not None
        and not hasattr(backbone, "dist_token")
        and all(type(one) is Block and type(one.attn) is Attention for one in backbone.blocks)
        and getattr(backbone.blocks[0].attn, "gate", None) is None
    )


@contextmanager
def _changed(block: Any, own: dict[str, Addition], prefix: Prefix | None, keep: int | None) -> Iterator[None]:
    """The layers are still called as modules, so that other plugins' hooks on them act."""
    with ExitStack() as undo:
        for site, layer in (("qkv", block.attn.qkv), ("hidden", block.mlp.fc1)):
            if site in own:
                undo.enter_context(layer.register_forward_hook(partial(_add, own[site]), prepend=True))
        for layer, forward in (
            (block, partial(_block, block, own.get("mlp"), keep)),
            (block.attn, partial(_attend, block.attn, prefix, keep)),
        ):
            vars(layer)["forward"] = forward
            undo.callback(vars(layer).pop, "forward")
        yield


def _add(addition: Addition, layer: nn.Module, inputs: tuple[Tensor], output: Tensor) -> Tensor:
    return output + addition(inputs[0])


def _block(block: Any, beside_mlp: Addition | None, keep: int | None, tokens: Tensor) -> Tensor:
    stream = tokens[:, :keep] + block.drop_path1(block.ls1(block.attn(block.norm1(tokens))))
    output = stream + block.drop_path2(block.ls2(block.mlp(block.norm2(stream))))
    return output if beside_mlp is None else output + beside_mlp(stream)


def _attend(attention: Any, prefix: Prefix | None, keep: int | None, tokens: Tensor) -> Tensor:
    def by_head(rows: Tensor) -> Tensor:
        return rows.unflatten(2, (attention.num_heads, -1)).transpose(1, 2)

    queries, keys, values = map(by_head, attention.qkv(tokens).chunk(3, dim=2))
    queries, keys = attention.q_norm(queries[:, :, :keep]), attention.k_norm(keys)
    if prefix is not None:
        keys, values = (
            torch.cat([by_head(more).to(rows.dtype), rows], dim=2)
            for more, rows in zip(prefix, (keys, values), strict=True)
        )
    dropout = attention.attn_drop.p if attention.training else 0.0
    read = F.scaled_dot_product_attention(queries, keys, values, dropout_p=dropout).transpose(1, 2).flatten(2)
    return attention.proj_drop(attention.proj(attention.norm(read)))
