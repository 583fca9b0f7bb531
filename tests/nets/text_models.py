"""Tiny CLIP and SigLIP models with their tokenizers, made by transformers itself."""

import os
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F

ANIMALS = ["ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen"]
WORDS = ["<unk>", "<pad>", "a", "photo", "of", "small", ".", *ANIMALS, "<end>"]
# For the classes of `make_dataset`.
TEXTS = "{" + ",".join(f"class{label}:{animal}" for label, animal in enumerate(ANIMALS)) + "}"
TOWER = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 2}


def text_model(family, folder, seed=0, tower=TOWER):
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


def text_inputs(tokenizer, sentences):
    return tokenizer(sentences, padding="max_length", max_length=10, return_tensors="pt")["input_ids"]


@torch.no_grad()
def knowing_model(picture):
    """The folder of a CLIP that takes the made-up pictures of each class for its animal."""
    folder = Path(os.environ["XDG_CACHE_HOME"], "knowing_model")
    if not folder.exists():
        from transformers.image_utils import OPENAI_CLIP_MEAN, OPENAI_CLIP_STD

        model, tokenizer = text_model("clip", folder)
        pixels = torch.tensor(np.array([picture(label, 5000 + index) for label in range(8) for index in range(40)]))
        images = ((pixels / 255 - torch.tensor(OPENAI_CLIP_MEAN)) / torch.tensor(OPENAI_CLIP_STD)).permute(0, 3, 1, 2)
        texts = model.get_text_features(text_inputs(tokenizer, [f"a photo of a {one}." for one in ANIMALS]))
        wanted = torch.linalg.pinv(F.normalize(texts.pooler_output)).T.repeat_interleave(40, 0)
        model.visual_projection.weight.copy_((torch.linalg.pinv(model.vision_model(images).pooler_output) @ wanted).T)
        model.save_pretrained(folder)
    return folder
