"""A stored run's classifier, without its training data."""

import math
import os
from collections.abc import Iterable, Iterator
from itertools import tee
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from more_itertools import chunked
from PIL import Image
from torch import Tensor, nn

from cil_lightning.common.errors import UserError, notice, suggest
from cil_lightning.config.files import recommended_methods
from cil_lightning.config.settings import TARGET, Settings
from cil_lightning.data.pictures.arrays import pictures_of
from cil_lightning.data.pictures.decoding import Decoder, Picture
from cil_lightning.data.pictures.files import pictures_to_predict
from cil_lightning.features.extractor import inference_batch_size
from cil_lightning.learner.reopening import open_model, reopen
from cil_lightning.nets.precision import full_float32
from cil_lightning.ops.colour import to_unit_range
from cil_lightning.ops.confidence import unknown_scores
from cil_lightning.reporting.summary import warning_lines
from cil_lightning.store.model_files import warnings_without_paths

Source = str | os.PathLike[str] | Image.Image | np.ndarray | Tensor


class Verdict(NamedTuple):
    """The three fields as which a prediction unpacks."""

    path: Path | None  # None for a picture in memory
    label: str
    confidence: float


class Prediction(Verdict):
    """One image's prediction. It unpacks as its path, label and confidence."""

    top: tuple[tuple[str, float], ...] = ()  # the likeliest classes and their confidences, even of a rejected image
    unknown_score: float | None = None
    unknown: bool = False


class Predictor(nn.Module):
    """`predict` takes files; calling it takes N×3×S×S images in [0, 1], with S = `image_size`."""

    knots: Tensor

    def __init__(self, settings: Settings, stored: dict[str, Any], classifier: str, trust_code: bool) -> None:
        super().__init__()
        self.class_names: list[str] = stored["class_names"]
        self.image_size, self.resize = settings.dataset.stored_size, settings.dataset.resize
        self.decoder = Decoder.of(settings.dataset)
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
        self.run_id: str | None = stored["run_id"]
        self.tasks, self.warnings = stored["tasks_done"], warning_lines(warnings_without_paths(stored["warnings"]))
        calibration = learner.records.calibrations.get(classifier)
        self.calibrated, self.temperature = calibration is not None, calibration.temperature if calibration else 1.0
        self.register_buffer("knots", calibration.knots if calibration else torch.empty(0))
        self.unknown_label = "unknown"
        while self.unknown_label in self.class_names:
            self.unknown_label = f"<{self.unknown_label}>"
        self.requires_grad_(False).eval()

    def forward(self, images: Tensor) -> Tensor:
        """N×classes probabilities."""
        return self.probabilities(self.scores(images))

    def unknown_scores(self, images: Tensor) -> Tensor:
        """Scores from 0 to 1, higher for an image unlike every class. A share s of known images pass 1 − s."""
        self.check_reject(0.5)
        return unknown_scores(self.scores(images), self.knots)

    def scores(self, images: Tensor) -> Tensor:
        features = torch.stack([self.network.plain_features(images, turn) for turn in range(self.classifier.turns)])
        return self.scores_of_features(features)

    def scores_of_features(self, features: Tensor) -> Tensor:
        with full_float32():
            return self.classifier.score(features, self.network)

    def probabilities(self, scores: Tensor) -> Tensor:
        return (scores / self.temperature).softmax(1)

    @property
    def least_share(self) -> float:
        """That its calibration's images can resolve."""
        return math.ceil(1e4 / max(len(self.knots) - 1, 1)) / 1e4

    def check_reject(self, share: float) -> None:
        if not 0 < share < 1:
            raise UserError(f"The share to reject is {share}. Give one between 0 and 1, such as 0.05 for 5%.")
        if not self.calibrated:
            raise UserError(
                f"The classifier {self.classifier_name} of this run is not calibrated, so it cannot tell unknown "
                "images at a given rate. Train it with confidence.calibration=held_out, or use "
                f"{recommended_methods('cross_validation')}."
            )
        if share < self.least_share:
            raise UserError(
                f"The run was calibrated on {len(self.knots) - 2} images, too few to set a share of {share}. "
                f"Give {self.least_share} or more."
            )

    def predict(
        self,
        sources: Source | Iterable[Source],
        unreadable: list[str] | None = None,
        top: int = 1,
        reject: float | None = None,
        skipped: list[Path] | None = None,
    ) -> Iterator[Prediction]:
        """Stream over files, folders, PIL images, arrays and tensors. `unreadable` collects what would raise.

        `skipped` collects what a folder holds besides pictures, which is otherwise counted in a notice.
        With `reject`, about that share of known classes' images, and more of others, get `unknown_label`.
        """
        if top < 1:
            raise UserError(f"top is {top}. Ask for one class or more.")
        if reject is not None:
            self.check_reject(reject)
        if isinstance(sources, str | os.PathLike | Image.Image | np.ndarray | Tensor):
            sources = [sources]
        return self._predictions(_pictures(sources, skipped), unreadable, min(top, len(self.class_names)), reject)

    def _predictions(
        self, found: Iterable[Picture], unreadable: list[str] | None, top: int, reject: float | None
    ) -> Iterator[Prediction]:
        pictures, to_decode = tee(found)
        decoded = zip(pictures, self.decoder.decode_all(to_decode), strict=True)
        device = self.network.mean.device
        for chunk in chunked(decoded, inference_batch_size(self.network.size, device)):
            for fault in (f"{picture!s}: {pixels}" for picture, pixels in chunk if isinstance(pixels, str)):
                if unreadable is None:
                    raise UserError(f"Cannot read {fault}")
                unreadable.append(fault)
            if good := [(picture, pixels) for picture, pixels in chunk if not isinstance(pixels, str)]:
                batch = torch.from_numpy(np.stack([pixels for _, pixels in good])).to(device)
                paths = [picture if isinstance(picture, Path) else None for picture, _ in good]
                yield from self._judged(paths, self.scores(to_unit_range(batch)), top, reject)

    def _judged(self, paths: list[Path | None], scores: Tensor, top: int, reject: float | None) -> Iterator[Prediction]:
        labels = scores.argsort(dim=1, descending=True, stable=True)[:, :top]
        confidences = self.probabilities(scores).gather(1, labels).tolist()
        unknown = unknown_scores(scores, self.knots).tolist() if self.calibrated else [None] * len(paths)
        for path, ranked, values, score in zip(paths, labels.tolist(), confidences, unknown, strict=True):
            likeliest = tuple(zip((self.class_names[label] for label in ranked), values, strict=True))
            rejected = reject is not None and score is not None and score > 1 - reject
            prediction = Prediction(path, self.unknown_label if rejected else likeliest[0][0], values[0])
            prediction.top, prediction.unknown_score, prediction.unknown = likeliest, score, rejected
            yield prediction


class Outputs(nn.Module):
    """All that an exported file gives, from one pass."""

    def __init__(self, predictor: Predictor) -> None:
        super().__init__()
        self.predictor, self.names = predictor, ["probabilities", *["unknown_score"] * predictor.calibrated]

    def forward(self, images: Tensor) -> list[Tensor]:
        predictor, scores = self.predictor, self.predictor.scores(images)
        unknown = [unknown_scores(scores, predictor.knots)] if predictor.calibrated else []
        return [predictor.probabilities(scores), *unknown]


def load(
    run: str | os.PathLike[str],
    classifier: str | None = None,
    trust_code: bool = False,
    config_dir: str | os.PathLike[str] | None = None,
    unfinished: bool = False,
) -> Predictor:
    """The headline classifier of a run's folder or model.pt, or another that it scored. It is on the CPU.

    `trust_code` lets it import the code that the run names, from `config_dir` if that has moved. `unfinished`
    admits a stopped run, as of its last finished task.
    """
    settings, stored = open_model(Path(run).expanduser(), unfinished)
    if config_dir is not None:
        settings.origin.code_dirs.insert(0, str(Path(config_dir).absolute()))
    name = classifier or settings.headline
    if name not in settings.classifiers:
        raise UserError(f"{run} has no classifier '{name}'. {suggest(name, settings.classifiers)}")
    predictor = Predictor(settings, stored, name, trust_code)
    for warning in predictor.warnings:
        notice(f"{run}: {warning}")
    return predictor


def _pictures(sources: Iterable[Source], skipped: list[Path] | None) -> Iterator[Picture]:
    for source in sources:
        if isinstance(source, Image.Image):
            yield source
        elif isinstance(source, np.ndarray | Tensor):
            yield from pictures_of(source)
        elif (path := Path(source)).is_dir():
            yield from pictures_to_predict(path, skipped)
        else:
            yield path
