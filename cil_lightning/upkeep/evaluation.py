"""Scores a stored run on labelled images, and its parent on the same."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from cil_lightning.common.errors import UserError, shortlist
from cil_lightning.config.settings import Dataset, Inherited
from cil_lightning.data.cache import Decoded, cache_folder
from cil_lightning.data.images import Images
from cil_lightning.features.extractor import FeatureExtractor
from cil_lightning.metrics.continual import interval, mean, percent
from cil_lightning.ops.confidence import auroc, calibration_error, unknown_scores
from cil_lightning.ops.process_group import ProcessGroup
from cil_lightning.scenarios.delivery import Delivery
from cil_lightning.scenarios.former_names import present_name, translations
from cil_lightning.scenarios.ledger import Ledger, Role, entries, independence
from cil_lightning.store.ledgers import NoLedger, read_ledger
from cil_lightning.store.run_folder import RunFolder
from cil_lightning.store.trust import distrusted
from cil_lightning.upkeep.predictor import Predictor
from cil_lightning.upkeep.unseen import learned_among

EVALUATION_VERSION = 1
REJECTED_SHARES = (0.01, 0.05, 0.1, 0.2)


@dataclass
class Background:
    """What a run's folder tells beside its model."""

    history: list[Inherited]
    sources: list[Dataset]
    ledger: Ledger
    cache: Path

    @classmethod
    def of(cls, run: RunFolder, predictor: Predictor, scratch: Path) -> Self:
        """A model may have come alone. A `cache_dir` that this user did not choose gives way to `scratch`."""
        own = run.provenance_file.exists() and run.read_provenance().get("run_id") == predictor.run_id
        if not (run.config_file.exists() and (own or not run.provenance_file.exists() or not predictor.run_id)):
            return cls([], [predictor.network.settings.dataset], entries(), scratch)
        settings = run.read_settings()
        followed = distrusted(run, settings, ["logger", "cache_dir"]).cache_dir == settings.cache_dir
        try:
            ledger = read_ledger(run, settings)
        except NoLedger:
            ledger = entries()
        sources = [one.without_code() for one in (*(one.dataset for one in settings.inherited), settings.dataset)]
        return cls(settings.inherited, sources, ledger, cache_folder(settings.cache_dir) if followed else scratch)


@dataclass
class Scored:
    """One entry an image. Those of classes that the run does not know come last."""

    class_names: list[str]
    images: Images
    names: list[str]
    truth: list[str]
    predicted: list[str]
    confidences: Tensor
    unknown_scores: Tensor | None
    top5: int
    known: int  # how many are of its classes
    old_names: dict[str, str]  # labels that it has since renamed
    learned: int | None  # how many others were left out as the run's own; None if it has no record of them
    groups: np.ndarray  # of copies

    @property
    def right(self) -> list[bool]:
        return [true == found for true, found in zip(self.truth[: self.known], self.predicted, strict=False)]


def score(predictor: Predictor, data: Decoded, background: Background) -> Scored:
    classes = predictor.class_names
    old_names = translations(data.rows, classes, background.history)
    delivery = Delivery(data, None)
    delivery.rename(old_names)
    delivery.number_classes(classes)
    present = [*(name for name in classes if name in delivery.rows), *sorted(delivery.rows.keys() - set(classes))]
    rows = delivery.of_classes(present, Role.TRAINED)
    truth = np.repeat(np.array(present, object), [len(delivery.rows[name]) for name in present])
    if not (delivery.entries["label"][rows] < len(classes)).any():
        raise UserError(
            f"No image is of a class that the run knows. It has {shortlist(classes)}; these are {shortlist(present)}."
            + " Name the folders after its outputs." * (not predictor.network.settings.is_class_incremental)
        )
    learned, groups = learned_among(delivery.labelled(rows), background.ledger, background.sources, background.cache)
    images = delivery.labelled(rows := rows[~learned])
    if not (known := int((images.labels < len(classes)).sum())):
        raise UserError(f"The run has learned all {learned.sum():,} of these images, or near copies. Give it others.")
    scores = class_scores(predictor, images, background.cache)
    return Scored(
        classes,
        images,
        [delivery.paths[row] for row in rows],
        truth[~learned].tolist(),
        [classes[label] for label in scores.argmax(1).tolist()],
        predictor.probabilities(scores).amax(1),
        unknown_scores(scores, predictor.knots.cpu()) if predictor.calibrated else None,
        int((scores.topk(min(5, len(classes))).indices == images.labels[:, None]).sum()),
        known,
        old_names,
        int(learned.sum()) if (background.ledger["role"] == Role.TRAINED).any() else None,
        groups[~learned],
    )


def class_scores(predictor: Predictor, images: Images, cache: Path) -> Tensor:
    extractor, settings = FeatureExtractor(predictor.network, ProcessGroup()), predictor.network.settings
    if settings.backbone.pretrained and settings.confidence.calibration == "cross_validation":  # It never trains.
        extractor.cache_folder = cache / "features"
    features = extractor.stack(images, predictor.classifier.views(predictor.network))
    # Where the task is given, it is that of an image's class. An image of an unknown class counts in no accuracy.
    tasks = predictor.class_tasks[images.labels.clamp_max(len(predictor.class_names) - 1).to(features.device), None]
    chunks = zip(features.split(256, dim=1), tasks.split(256), strict=True)
    return torch.cat(
        [predictor.scores_of_features(one, own if predictor.takes_task else None).cpu() for one, own in chunks]
    )


def figures(scored: Scored, predictor: Predictor) -> dict[str, Any]:
    """The content of evaluation.json. Accuracies are over the images of known classes."""
    known, right = scored.known, torch.tensor(scored.right)
    pairs = Counter(zip(scored.truth[:known], scored.predicted, strict=False))
    seen, named = Counter(scored.truth[:known]), Counter(scored.predicted[:known])
    classes = [
        {"name": name, "images": seen[name], "accuracy": percent(pairs[name, name], seen[name])}
        | {"precision": percent(pairs[name, name], named[name])}
        for name in scored.class_names
    ]
    confidences = scored.confidences[:known]
    return {
        "format_version": EVALUATION_VERSION,
        "classifier": predictor.classifier_name,
        "images": known,
        "accuracy": (accuracy := percent(int(right.sum()), known)),
        "accuracy_interval": interval(accuracy, known * independence(scored.groups[:known])),
        "top5_accuracy": percent(scored.top5, known),
        "mean_class_accuracy": mean(one["accuracy"] for one in classes),  # type: ignore[misc]
        "calibrated": predictor.calibrated,
        "mean_confidence": 100 * float(confidences.mean()),
        "calibration_error": 100 * calibration_error(confidences.nan_to_num(0), right),
        "trained_on": scored.learned,
        "warnings": predictor.warnings,
        "classes": classes,
        "confusions": [
            {"true": true, "predicted": found, "images": count}
            for (true, found), count in pairs.most_common()
            if true != found
        ],
        "unknown": _unknown(scored, predictor),
    }


def comparison(scored: Scored, parent: Predictor, theirs: Background, history: list[Inherited]) -> dict[str, Any]:
    """Compare a run with its parent, on the images of the classes that both know and that neither has learned.

    The parent's answers get the names that its classes have now.
    """
    since, learned = history[len(theirs.history) :], theirs.ledger["checksum"][theirs.ledger["role"] == Role.TRAINED]
    seen = np.isin(scored.images.unsigned_checksums(), learned) & (not theirs.sources[-1].benchmark)
    translate = partial(present_name, history=since)
    shared = {translate(name) for name in parent.class_names} & set(scored.class_names)
    rows = [row for row, name in enumerate(scored.truth[: scored.known]) if name in shared and not seen[row]]
    answers = class_scores(parent, scored.images[torch.tensor(rows)], theirs.cache).argmax(1).tolist() if rows else []
    truth, right = [scored.truth[row] for row in rows], scored.right
    before = [translate(parent.class_names[label]) == name for label, name in zip(answers, truth, strict=True)]
    now, hits = [right[row] for row in rows], Counter(name for name, hit in zip(truth, before, strict=True) if hit)
    hits_now = Counter(name for name, hit in zip(truth, now, strict=True) if hit)
    return {
        "images": len(rows),
        "accuracy": percent(sum(before), len(rows)),
        "accuracy_now": percent(sum(now), len(rows)),
        "mended": sum(is_right > was for was, is_right in zip(before, now, strict=True)),
        "broken": sum(is_right < was for was, is_right in zip(before, now, strict=True)),
        "classes": {name: percent(hits[name], count) for name, count in Counter(truth).items()},
        "classes_now": {name: percent(hits_now[name], count) for name, count in Counter(truth).items()},
    }


def _unknown(scored: Scored, predictor: Predictor) -> dict[str, Any]:
    others, scores = scored.truth[scored.known :], scored.unknown_scores
    found: dict[str, Any] = {"classes": sorted(set(others)), "images": len(others), "auroc": None, "rejected": []}
    if scores is not None:
        strange = torch.arange(len(scores)) >= scored.known
        found["auroc"] = auroc(scores[~strange], scores[strange]) if others else None
        for share in (one for one in REJECTED_SHARES if one >= predictor.least_share):
            rates = (percent(int((scores[rows] > 1 - share).sum()), int(rows.sum())) for rows in (~strange, strange))
            found["rejected"].append(dict(zip(("share", "known", "unknown"), (share, *rates), strict=True)))
    return found
