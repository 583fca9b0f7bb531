"""A stored run's classifier, without its training data and without importing any code that the run names."""

import os
from collections.abc import Iterable, Iterator
from itertools import tee
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from cil_lightning.classifiers.registry import build_classifier
from cil_lightning.core.features import inference_batch_size
from cil_lightning.core.state import load_resized
from cil_lightning.data.greys import GreyScale
from cil_lightning.data.images import to_unit_range
from cil_lightning.data.pictures import Picture, chunks, decode_all, find_pictures
from cil_lightning.errors import UserError, suggest
from cil_lightning.nets.network import Network
from cil_lightning.nets.precision import full_float32
from cil_lightning.settings import Settings
from cil_lightning.store.belonging import load_model
from cil_lightning.store.run_folder import RunFolder

Source = str | os.PathLike[str] | Image.Image


class Prediction(NamedTuple):
    path: Path | None  # None for a PIL image
    label: str
    confidence: float


class Predictor(nn.Module):
    """`predict` takes files; calling it takes N×3×S×S images in [0, 1], with S = `image_size`."""

    def __init__(self, settings: Settings, stored: dict[str, Any], classifier: str) -> None:
        super().__init__()
        self.class_names: list[str] = stored["class_names"]
        self.image_size, self.resize = settings.dataset.stored_size, settings.dataset.resize
        self._greys = GreyScale(settings.dataset.grey_range)
        self.classifier_name, state = classifier, stored["learner"]
        self.network = Network(settings, load_weights=False)
        while any(key.startswith(f"backbones.{len(self.network.backbones)}.") for key in state["network"]):
            self.network.add_backbone()
        self.classifier = build_classifier(classifier, settings.classifiers[classifier])
        load_resized(self.network, state["network"], torch.device("cpu"))
        load_resized(self.classifier, state["classifiers"][classifier], torch.device("cpu"))
        self.requires_grad_(False).eval()

    def forward(self, images: Tensor) -> Tensor:
        """N×classes probabilities."""
        features = torch.stack([self.network.plain_features(images, turn) for turn in range(self.classifier.turns)])
        with full_float32():
            return self.classifier(features, self.network).softmax(1)

    def predict(self, sources: Source | Iterable[Source], unreadable: list[str] | None = None) -> Iterator[Prediction]:
        """Stream over files, folders and PIL images. An unreadable file raises, unless `unreadable` collects it."""
        pictures, to_decode = tee(
            _pictures([sources] if isinstance(sources, str | os.PathLike | Image.Image) else sources)
        )
        decoded = zip(pictures, decode_all(to_decode, self.image_size, self.resize, self._greys), strict=True)
        device = self.network.mean.device
        for chunk in chunks(decoded, inference_batch_size(self.network.size, device)):
            for fault in (f"{picture!s}: {pixels}" for picture, pixels in chunk if isinstance(pixels, str)):
                if unreadable is None:
                    raise UserError(f"Cannot read {fault}")
                unreadable.append(fault)
            if good := [(picture, pixels) for picture, pixels in chunk if not isinstance(pixels, str)]:
                batch = torch.from_numpy(np.stack([pixels for _, pixels in good])).to(device)
                confidences, labels = self(to_unit_range(batch)).max(1)
                for (picture, _), label, confidence in zip(good, labels.tolist(), confidences.tolist(), strict=True):
                    yield Prediction(
                        picture if isinstance(picture, Path) else None, self.class_names[label], confidence
                    )


def load(run: str | os.PathLike[str], classifier: str | None = None) -> Predictor:
    """The run's headline classifier, or another that it scored, as of its last finished task. It is on the CPU."""
    folder = RunFolder(Path(run))
    settings = folder.read_settings()
    name = classifier or settings.headline
    if name not in settings.classifiers:
        raise UserError(f"{folder.path} has no classifier '{name}'. {suggest(name, settings.classifiers)}")
    if not folder.model_file.exists():
        raise UserError(f"{folder.path} has no {folder.model_file.name}: it has not finished a task. Resume it first.")
    with torch.random.fork_rng(devices=[]):
        return Predictor(settings, load_model(folder, settings), name)


def _pictures(sources: Iterable[Source]) -> Iterator[Picture]:
    for source in sources:
        if isinstance(source, Image.Image):
            yield source
        elif (path := Path(source)).is_dir():
            yield from find_pictures(path)
        else:
            yield path
