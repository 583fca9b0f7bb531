"""A stored run's classifier, without its training data."""

import os
from collections.abc import Iterable, Iterator
from itertools import tee
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from cil_lightning.core.features import inference_batch_size
from cil_lightning.data.arrays import pictures_of
from cil_lightning.data.greys import GreyScale
from cil_lightning.data.images import to_unit_range
from cil_lightning.data.pictures import Picture, chunks, decode_all, find_pictures
from cil_lightning.errors import UserError, suggest
from cil_lightning.nets.precision import full_float32
from cil_lightning.reopening import reopen
from cil_lightning.settings import TARGET, Settings
from cil_lightning.store.belonging import load_model
from cil_lightning.store.run_folder import RunFolder

Source = str | os.PathLike[str] | Image.Image | np.ndarray | Tensor


class Prediction(NamedTuple):
    path: Path | None  # None for a picture in memory
    label: str
    confidence: float


class Predictor(nn.Module):
    """`predict` takes files; calling it takes N×3×S×S images in [0, 1], with S = `image_size`."""

    def __init__(self, settings: Settings, stored: dict[str, Any], classifier: str, trust_code: bool) -> None:
        super().__init__()
        self.class_names: list[str] = stored["class_names"]
        self.image_size, self.resize = settings.dataset.stored_size, settings.dataset.resize
        self._greys = GreyScale(settings.dataset.grey_range)
        learner = reopen(settings, stored, classifier, trust_code)
        self.classifier_name, self.network, self.classifier = (
            classifier,
            learner.network,
            learner.classifiers[classifier],
        )
        # A user's plugin may own modules that its hooks call, and these must move with the network.
        self.plugins = nn.ModuleList(
            one for name, one in learner.plugins.items() if TARGET in settings.method.plugins[name]
        )
        self.requires_grad_(False).eval()

    def forward(self, images: Tensor) -> Tensor:
        """N×classes probabilities."""
        features = torch.stack([self.network.plain_features(images, turn) for turn in range(self.classifier.turns)])
        with full_float32():
            return self.classifier.score(features, self.network).softmax(1)

    def predict(self, sources: Source | Iterable[Source], unreadable: list[str] | None = None) -> Iterator[Prediction]:
        """Stream over files, folders, PIL images, arrays and tensors. `unreadable` collects what would raise."""
        pictures, to_decode = tee(
            _pictures(
                [sources] if isinstance(sources, str | os.PathLike | Image.Image | np.ndarray | Tensor) else sources
            )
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


def load(
    run: str | os.PathLike[str],
    classifier: str | None = None,
    trust_code: bool = False,
    config_dir: str | os.PathLike[str] | None = None,
) -> Predictor:
    """The run's headline classifier, or another that it scored, as of its last finished task. It is on the CPU.

    `trust_code` lets it import the code that the run names, from `config_dir` if that has moved.
    """
    folder = RunFolder(Path(run))
    settings = folder.read_settings()
    if config_dir is not None:
        settings.origin.code_dirs.insert(0, str(Path(config_dir).absolute()))
    name = classifier or settings.headline
    if name not in settings.classifiers:
        raise UserError(f"{folder.path} has no classifier '{name}'. {suggest(name, settings.classifiers)}")
    if not folder.model_file.exists():
        raise UserError(f"{folder.path} has no {folder.model_file.name}: it has not finished a task. Resume it first.")
    return Predictor(settings, load_model(folder, settings), name, trust_code)


def _pictures(sources: Iterable[Source]) -> Iterator[Picture]:
    for source in sources:
        if isinstance(source, Image.Image):
            yield source
        elif isinstance(source, np.ndarray | Tensor):
            yield from pictures_of(source)
        elif (path := Path(source)).is_dir():
            yield from find_pictures(path)
        else:
            yield path
