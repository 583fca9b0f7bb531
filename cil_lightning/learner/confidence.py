"""Finds scores of training images that a finished run's classifiers were not fitted on, and calibrates on them."""

from copy import deepcopy
from dataclasses import replace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import tqdm

from cil_lightning.core.classifier import Classifier
from cil_lightning.data.images import Images, places_in_class
from cil_lightning.features.probes import agree
from cil_lightning.learner.learner import Learner
from cil_lightning.learner.records import Examples
from cil_lightning.nets.state import size_in_bytes
from cil_lightning.ops.confidence import ConfidenceFit
from cil_lightning.scenarios.sides import MOST_HELD_OUT

FOLDS = 10
ENOUGH_IMAGES = 2000  # No further fold is fitted once so many are scored.
LEAST_IMAGES = 4
# A squared distance, as a share of the mean within the class. A copy in another fold would make an image look too easy.
NEAR_COPY = 0.15
ROUNDING = 2e-3  # of float32 distances between unit vectors


def keep_held_out(learner: Learner, images: Images, trained_on: Tensor) -> None:
    """Keep the held-out images: as pixels if the method keeps images anyway, and otherwise as features."""
    records, earlier = learner.records, learner.records.kept
    moved = bool(learner.network.branches) or (records.probes is not None and not agree(records.probes, learner.probed))
    if earlier and not earlier.are_pixels and moved:
        earlier = None
    if learner.settings.inherited and not earlier:  # The new classes alone would misjudge the confidence.
        records.kept = None
        return
    as_pixels = earlier.are_pixels if earlier else bool(learner.settings.memory.quota(1))
    kept = Examples.of(images, images.pixels() if as_pixels else _features(learner, images)).after(earlier)
    newest = kept[torch.arange(len(kept)).flip(0)]
    unseen = ~torch.isin(newest.checksums, trained_on)
    newest = newest[unseen & (places_in_class(newest.checksums.unique(return_inverse=True)[1]) == 0)]
    records.kept = newest[(places_in_class(newest.labels) < MOST_HELD_OUT).nonzero()[:, 0].flip(0)]
    records.probes = learner.probed


@torch.no_grad()
def calibrate(learner: Learner) -> dict[str, Any] | None:
    """Every rank gets the same. Returns the headline's entry for results.json."""
    settings = learner.settings
    records, kind, found = learner.records, settings.confidence.calibration, {}
    if kept := records.kept:
        if kind == "cross_validation":
            refitting = {name: one for name, one in learner.classifiers.items() if one.refits}
            found = {name: _cross_validated(learner, one, kept) for name, one in refitting.items()}
        else:
            features = _features(learner, Images.of(kept.rows, kept.labels)) if kept.are_pixels else kept.rows
            found = {name: (_scores(learner, one, features), kept.labels) for name, one in learner.classifiers.items()}
    classes = set(range(learner.network.head.classes))
    unseen = sorted(classes - set(kept.labels.tolist())) if kept and settings.text.use else []
    records.calibrations = {
        name: replace(ConfidenceFit.of(scores, labels), unseen=unseen)
        for name, (scores, labels) in found.items()
        if len(labels) >= LEAST_IMAGES and scores.isfinite().all()
    }
    if not (kept and (own := records.calibrations.get(settings.headline))):
        return None
    figures = {"images": len(own.best_scores), "accuracy": own.accuracy, "temperature": own.temperature}
    return {"calibration": kind, **figures, "stored_bytes": size_in_bytes(dict(vars(kept)))}


def _cross_validated(learner: Learner, classifier: Classifier, kept: Examples) -> tuple[Tensor, Tensor]:
    folds, copy = _folds(kept), deepcopy(classifier)
    scores, labels = [torch.empty(0, learner.network.head.classes)], [kept.labels[:0]]
    for fold in tqdm(
        range(FOLDS), "Calibrating", leave=False, delay=3, disable=True if learner.process_group.rank else None
    ):
        if (held := folds == fold).any() and sum(map(len, labels)) < ENOUGH_IMAGES:
            copy.refit(kept.rows[~held, 0], kept.labels[~held])
            scores.append(_scores(learner, copy.to(learner.device), kept.rows[held]))
            labels.append(kept.labels[held])
    return torch.cat(scores), torch.cat(labels)


def _folds(kept: Examples) -> Tensor:
    """Each image's fold, even within each class. Near copies share a fold, and a class's only picture is in none."""
    folds = torch.full_like(kept.labels, -1)
    for label in kept.labels.unique():
        distinct, ranks = _originals(kept[kept.labels == label]).unique(return_inverse=True)
        if len(distinct) > 1:
            folds[kept.labels == label] = (ranks + distinct[0] % FOLDS) % FOLDS
    return folds


def _originals(of_class: Examples) -> Tensor:
    """For each image, the lowest checksum among it and its near copies, such as the frames of a burst."""
    features = F.normalize(of_class.rows[:, 0].float(), dim=1)
    radius = (NEAR_COPY * 2 * features.var(0, correction=0).sum()).sqrt().clamp_min(ROUNDING)
    checksums, none = of_class.checksums, torch.iinfo(torch.long).max
    near = (torch.cdist(chunk, features) <= radius for chunk in features.split(256))
    return torch.cat([torch.where(one, checksums, none).amin(1) for one in near]).minimum(checksums)


def _features(learner: Learner, images: Images) -> Tensor:
    shards = learner.extractor.stack(images, learner.views).transpose(0, 1).contiguous()
    return learner.process_group.all_gather(shards, len(images))


def _scores(learner: Learner, classifier: Classifier, features: Tensor) -> Tensor:
    chunks = learner.read_by(classifier, features.to(learner.device).transpose(0, 1)).split(256, dim=1)
    return torch.cat([classifier.score(chunk, learner.network).cpu() for chunk in chunks])
