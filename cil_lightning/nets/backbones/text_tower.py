"""The tokenizer and text tower of a CLIP or SigLIP model, through the transformers library."""

from collections.abc import Mapping
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn

from cil_lightning.common.errors import UserError, import_extra
from cil_lightning.config.settings import Backbone
from cil_lightning.nets.backbones.hub import both_towers, is_open_clips, model_config
from cil_lightning.nets.backbones.open_clip_files import transformers_weights
from cil_lightning.nets.backbones.weight_files import read_tensors
from cil_lightning.nets.backbones.weights import file_digest
from cil_lightning.nets.precision import full_float32
from cil_lightning.nets.transformer import NOTHING, Addition

EXAMPLE = "backbone=hf backbone.name=google/siglip-base-patch16-224"


class TextTower:
    """A model's frozen text side. It starts on the host, where every device and rank gets the same embeddings."""

    def __init__(self, backbone: Backbone) -> None:
        self.name, self.revision = str(backbone.name), backbone.revision
        config = _checked_config(backbone)
        transformers = import_extra("transformers", "text")
        transformers.logging.disable_progress_bar()
        transformers.logging.set_verbosity_error()  # It warns of SigLIP's own defaults. What matters is checked below.
        source: dict[str, Any] = {"revision": self.revision, "trust_remote_code": False}
        try:
            load = partial(transformers.AutoModel.from_pretrained, self.name, **source)
            if is_open_clips(config):
                source["config"] = own = transformers.CLIPConfig.from_dict(config)
                weights = transformers_weights(read_tensors(both_towers(self.name, self.revision)))
                load = partial(transformers.CLIPModel.from_pretrained, None, config=own, state_dict=weights)
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(self.name, **source)
            self._model, loaded = load(dtype=torch.float32, output_loading_info=True)
        except Exception as error:  # The library raises many types.
            cause = str(error).strip().partition("\n")[0]
            raise UserError(f"The tokenizer or text tower of {self.name} cannot be loaded: {cause}") from error
        # The library fills in what is missing, with random weights and a tokenizer that knows no word.
        if loaded["missing_keys"] or len(self._tokenizer) <= len(self._tokenizer.all_special_ids):
            lacking = "text tower's weights" if loaded["missing_keys"] else "tokenizer's files"
            raise UserError(f"{self.name} lacks its {lacking}. Download the whole model.")
        del self._model.vision_model
        self._blocks = self._model.requires_grad_(False).text_model.encoder.layers
        self.depth, self.width = len(self._blocks), int(self._model.config.text_config.hidden_size)

    def to(self, device: torch.device) -> Self:
        self._model.to(device)
        return self

    @cached_property
    def identity(self) -> str:
        return self.revision or file_digest(both_towers(self.name, None))

    @property
    def embedding_width(self) -> int:
        config = self._model.config
        return config.projection_dim if config.model_type == "clip" else config.text_config.projection_size

    @property
    def projection(self) -> Tensor:
        layer = getattr(self._model, "visual_projection", None)
        return torch.empty(0) if layer is None else layer.weight.detach().clone()

    @property
    def scale(self) -> Tensor:
        return self._model.logit_scale.detach().exp().reshape(())

    def tokens(self, sentence: str) -> list[int]:
        """In lower case and at full length, as SigLIP was trained. CLIP gives the same either way."""
        tokenizer, length = self._tokenizer, self._model.config.text_config.max_position_embeddings
        tokens = tokenizer(sentence.lower(), padding="max_length", max_length=length, verbose=False)["input_ids"]
        if len(tokens) > length:
            raise UserError(f"'{sentence}' has {len(tokens)} tokens, and {self.name} reads {length}. Shorten it.")
        if tokenizer.unk_token_id != tokenizer.eos_token_id and tokenizer.unk_token_id in tokens:
            raise UserError(f"{self.name} cannot read all of '{sentence}'. Give other words in text.classes.")
        return tokens

    def __call__(self, tokens: Tensor, additions: Mapping[str, Addition] = NOTHING) -> Tensor:
        """N×length tokens → N×e. `additions` are as for a `Transformer`, at the sites "qkv_0", "qkv_1" and so on."""
        sites = {f"qkv_{index}": block.self_attn for index, block in enumerate(self._blocks)}
        if unknown := additions.keys() - sites.keys():
            raise UserError(f"The text tower has no site {min(unknown)}. Its sites are qkv_0 to qkv_{self.depth - 1}.")
        with full_float32(), ExitStack() as undo:
            for site, addition in additions.items():
                for third, layer in enumerate((sites[site].q_proj, sites[site].k_proj, sites[site].v_proj)):
                    undo.enter_context(layer.register_forward_hook(partial(_add, addition, third)))
            return self._model.get_text_features(input_ids=tokens).pooler_output


def _add(addition: Addition, third: int, layer: nn.Module, inputs: tuple[Tensor], output: Tensor) -> Tensor:
    return output + addition(inputs[0]).chunk(3, dim=2)[third]


def _checked_config(backbone: Backbone) -> dict[str, Any]:
    name = str(backbone.name)
    config = model_config(name, backbone.revision) if backbone.kind == "hf" else {}
    if config.get("model_type") not in ("clip", "siglip") or not backbone.pretrained:
        raise UserError(f"The method reads class names, so it needs a pretrained CLIP or SigLIP, as in {EXAMPLE}.")
    if backbone.weights and not (Path(name).is_dir() and Path(backbone.weights) == both_towers(name, None)):
        raise UserError(
            "backbone.weights would change the image tower and not the text tower. Save the whole model with "
            "`save_pretrained`, and give its folder as backbone.name."
        )
    return config
