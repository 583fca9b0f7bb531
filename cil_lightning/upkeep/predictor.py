"""A stored run's classifier, without its training data."""

import math
import os
from collections.abc import Iterable, Iterator
from copy import copy
from itertools import tee
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from more_itertools import chunked
from PIL import Image
from torch import Tensor, nn

from cil_lightning.common.errors import UserError, notice, shortlist, suggest
from cil_lightning.config.files import recommended_methods
from cil_lightning.config.settings import TARGET, Settings
from cil_lightning.data.pictures.arrays import pictures_of
from cil_lightning.data.pictures.decoding import Decoder, Picture
from cil_lightning.data.pictures.files import pictures_to_predict
from cil_lightning.features.extractor import inference_batch_size
from cil_lightning.learner.reopening import open_model, open_task, reopen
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
    class_tasks: Tensor  # the task that brought each class, counted from 1
    task: int | None  # that of the images to come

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
        self.takes_task, self.task = settings.protocol.task_labels, None
        self.register_buffer("class_tasks", learner.class_tasks + 1, persistent=False)
        calibration = learner.records.calibrations.get(classifier)
        self.calibrated, self.temperature = calibration is not None, calibration.temperature if calibration else 1.0
        if calibration and calibration.unseen:
            unseen = shortlist(self.class_names[label] for label in calibration.unseen)
            self.warnings.append(f"Warning: the confidence and --reject were calibrated without an image of {unseen}.")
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
        views = self.classifier.views(self.network)
        features = torch.stack([self.network.plain_features(images, *view) for view in views])
        return self.scores_of_features(features, self._given_task())

    def scores_of_features(self, features: Tensor, tasks: Tensor | int | None = None) -> Tensor:
        """Only the classes of the given task compete, or those of each image's."""
        with full_float32():
            scores = self.classifier.score(features, self.network)[:, : len(self.class_names)]
        return scores if tasks is None else scores.masked_fill(self.class_tasks != tasks, -torch.inf)

    def for_task(self, task: int | None) -> "Predictor":
        """A predictor for the images of one task, counted from 1, of a run with `scenario=task`."""
        if task is not None and not self.takes_task:
            raise UserError("This run was not given its images' tasks, so it takes none. That needs scenario=task.")
        if task is not None and task not in range(1, self.tasks + 1):
            raise UserError(f"There is no task {task}. The run has learned tasks 1 to {self.tasks}.")
        chosen = copy(self)
        chosen.task = task
        return chosen

    def features(self, sources: Source | Iterable[Source]) -> Tensor:
        """The N×d features, on the host, of whatever `predict` takes."""
        batches = self._batches(_pictures(sources, None), None)
        found = [self.network.plain_features(images).cpu() for _, images in batches]
        return torch.cat([torch.empty(0, self.network.width), *found])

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
        task: int | None = None,
    ) -> Iterator[Prediction]:
        """Stream over files, folders, PIL images, arrays and tensors. `unreadable` collects what would raise.

        `skipped` collects what a folder holds besides pictures, which is otherwise counted in a notice.
        With `reject`, about that share of known classes' images, and more of others, get `unknown_label`.
        `task` is that of the images, for a run with `scenario=task`.
        """
        if task is not None:
            return self.for_task(task).predict(sources, unreadable, top, reject, skipped)
        rivals = self.class_tasks.tolist().count(self._given_task()) or len(self.class_names)
        if top < 1:
            raise UserError(f"top is {top}. Ask for one class or more.")
        if reject is not None:
            self.check_reject(reject)
        batches = self._batches(_pictures(sources, skipped), unreadable)
        return (
            one
            for paths, images in batches
            for one in self._judged(paths, self.scores(images), min(top, rivals), reject)
        )

    def _given_task(self) -> int | None:
        if self.takes_task and self.task is None:
            raise UserError(
                f"This run's tasks were never set against each other, so it needs the images' task, from 1 to "
                f"{self.tasks}. Add --task, or in Python task= or for_task."
            )
        return self.task

    def _batches(
        self, found: Iterable[Picture], unreadable: list[str] | None
    ) -> Iterator[tuple[list[Path | None], Tensor]]:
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
                yield paths, to_unit_range(batch)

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
    task: int | None = None,
) -> Predictor:
    """The headline classifier of a run's folder or model.pt, or another that it scored. It is on the CPU.

    `trust_code` lets it import the code that the run names, from `config_dir` if that has moved. `unfinished`
    admits a stopped run, as of its last finished task. `task` gives the model as it was after that task, counted from
    1, of a run with `keep_tasks=true`.
    """
    path = Path(run).expanduser()
    settings, stored = open_model(path, unfinished) if task is None else open_task(path, task)
    if config_dir is not None:
        settings.origin.code_dirs.insert(0, str(Path(config_dir).absolute()))
    name = classifier or settings.headline
    if name not in settings.classifiers:
        raise UserError(f"{run} has no classifier '{name}'. {suggest(name, settings.classifiers)}")
    predictor = Predictor(settings, stored, name, trust_code)
    for warning in predictor.warnings:
        notice(f"{run}: {warning}")
    return predictor


def _pictures(sources: Source | Iterable[Source], skipped: list[Path] | None) -> Iterator[Picture]:
    for source in [sources] if isinstance(sources, str | os.PathLike | Image.Image | np.ndarray | Tensor) else sources:
        if isinstance(source, Image.Image):
            yield source
        elif isinstance(source, np.ndarray | Tensor):
            yield from pictures_of(source)
        elif (path := Path(source)).is_dir():
            yield from pictures_to_predict(path, skipped)
        else:
            yield path
