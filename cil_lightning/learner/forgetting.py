"""Removes single images from all that a learner stores."""

from collections.abc import Collection

import torch
from torch import Tensor

from cil_lightning.common.errors import UserError, shortlist
from cil_lightning.data.images import Images
from cil_lightning.learner.learner import Learner
from cil_lightning.memory.reservoir import Reservoir


def forget(learner: Learner, checksums: Tensor, class_names: list[str], dropped: Collection[str] = ()) -> None:
    """Its classifiers are as they were, until they are fitted anew. The `dropped` classes are about to go."""
    exemplars = learner.memory.images
    staying = ~torch.isin(exemplars.checksums(), checksums)
    labels = sorted(set(exemplars.labels.tolist()) - set(exemplars.labels[staying].tolist()))
    if emptied := [class_names[label] for label in labels if class_names[label] not in dropped]:
        raise UserError(
            f"The run would have no exemplar left of {shortlist(emptied)}. Deliver other "
            "images of it first, or drop it with python -m cil_lightning.classes."
        )
    learner.memory.keep_only(staying)
    if (reservoir := learner.reservoir) is not None:
        reservoir.keep_only(~torch.isin(_checksums_in(reservoir), checksums).to(learner.device))
    learner.records.forget(checksums)
    learner.has_forgotten = True


def stored_pictures(learner: Learner) -> Tensor:
    """Their checksums."""
    exemplars = learner.memory.images.checksums()
    return exemplars if learner.reservoir is None else torch.cat([exemplars, _checksums_in(learner.reservoir)])


def _checksums_in(reservoir: Reservoir) -> Tensor:
    return Images.of(reservoir.pixels.cpu(), reservoir.labels.cpu()).checksums()
