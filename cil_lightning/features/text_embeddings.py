"""Each class's name in each of the run's templates, as tokens and embedded. Embeddings are kept for later runs."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from cil_lightning.common.files import digest
from cil_lightning.config.settings import Settings
from cil_lightning.data.cache import cache_folder
from cil_lightning.data.feature_cache import FEATURE_CACHE_VERSION, FeatureCache, key_of
from cil_lightning.nets.backbones.text_tower import TextTower

TEMPLATE = "a photo of a {}."


@dataclass(frozen=True)
class Sentences:
    """Those of some classes, on the host."""

    tokens: Tensor  # classes×templates×length
    embeddings: Tensor  # classes×templates×e, as the text tower gives them
    projection: Tensor  # the model's, as in `ClassTexts`
    scale: Tensor

    def __len__(self) -> int:
        return len(self.tokens)

    def __getitem__(self, classes: slice) -> "Sentences":
        return replace(self, tokens=self.tokens[classes], embeddings=self.embeddings[classes])


def embed_classes(settings: Settings, words: list[str]) -> Sentences:
    tower, templates = TextTower(settings.backbone), settings.text.templates or [TEMPLATE]
    folder = cache_folder(settings.cache_dir) / "texts" / digest([FEATURE_CACHE_VERSION, tower.identity, "raw"])
    cache, rows = FeatureCache(folder, tower.embedding_width), []
    tokens = np.array([[tower.tokens(template.replace("{}", one)) for template in templates] for one in words])
    cache.read()
    for own in tqdm(tokens, "Class names", leave=False, delay=3, disable=None):
        keys = [key_of(sentence) for sentence in own]
        if any(cache.get(key) is None for key in keys):
            cache.add(keys, tower(torch.from_numpy(own)).numpy())
        rows.append([cache.get(key) for key in keys])
    cache.write()
    return Sentences(torch.from_numpy(tokens), torch.from_numpy(np.array(rows)), tower.projection, tower.scale)
