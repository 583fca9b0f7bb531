"""A tiny CLIP that knows the made-up pictures."""

import os
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F

from benchmarks.text_model import ANIMALS, text_model

# For the classes of `make_dataset`.
TEXTS = "{" + ",".join(f"class{label}:{animal}" for label, animal in enumerate(ANIMALS)) + "}"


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
