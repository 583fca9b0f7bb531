"""Tiny CLIP and SigLIP models with their tokenizers, made by transformers itself."""

from pathlib import Path
from typing import Any

import torch

ANIMALS = ["ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen"]
WORDS = ["<unk>", "<pad>", "a", "photo", "of", "small", ".", *ANIMALS, "<end>"]
TOWER = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 2}


def text_model(family: str, folder: Path, seed: int = 0, tower: dict[str, int] = TOWER) -> tuple[Any, Any]:
    """Returns the model and the tokenizer that it saves."""
    import tokenizers
    import transformers

    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({one: n for n, one in enumerate(WORDS)}, "<unk>"))
    words.pre_tokenizer, end = tokenizers.pre_tokenizers.Whitespace(), len(WORDS) - 1
    words.post_processor = tokenizers.processors.TemplateProcessing(single="$A <end>", special_tokens=[("<end>", end)])
    tokenizer = transformers.TokenizersBackend(
        tokenizer_object=words, unk_token="<unk>", pad_token="<pad>", eos_token="<end>"
    )
    text = tower | {"vocab_size": len(WORDS), "max_position_embeddings": 10, "bos_token_id": None, "eos_token_id": end}
    towers = {"text_config": text, "vision_config": tower | {"image_size": 8, "patch_size": 4}}
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.manual_seed(seed)
        if family == "clip":
            model = transformers.CLIPModel(transformers.CLIPConfig(**towers, projection_dim=24))
        else:
            model = transformers.SiglipModel(transformers.SiglipConfig(**towers))
        for parameter in model.parameters():  # Biases and norms start at values that would hide a mix-up.
            parameter.add_(0.1 * torch.randn_like(parameter))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model.eval(), tokenizer
