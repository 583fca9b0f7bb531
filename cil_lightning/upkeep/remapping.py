"""Drops and merges the classes of a learner that has finished its tasks."""

from itertools import accumulate

import torch
import torch.nn.functional as F
from torch import Tensor

from cil_lightning.common.errors import UserError
from cil_lightning.config.traits import Trait
from cil_lightning.core.part import CannotRemap, Part
from cil_lightning.data.class_map import ClassMap
from cil_lightning.data.images import Images
from cil_lightning.learner.learner import Learner
from cil_lightning.nets.network import Network

TEMPERATURE = 2  # at which a merged row learns its members' probability
RIDGE = 1e-3


@torch.no_grad()
def remap_classes(learner: Learner, change: ClassMap) -> None:
    network, fitted = learner.network, None
    if any(rows.ndim > 1 for rows in learner.memory.values.values()):
        raise UserError(
            "A plugin stores values with the exemplars, which may be of each class. They can only be renamed."
        )
    if change.merges and Trait.HEAD in learner.traits:
        fitted = _merged_probabilities(learner, change)
    if learner.reservoir is not None:
        learner.reservoir.remap_classes(change)
    for kind, parts in (("plugin", learner.plugins), ("classifier", learner.classifiers)):
        for name, part in parts.items():
            if (
                part.state_dict()
                or learner.attributes[part].changed()
                or type(part).remap_classes is not Part.remap_classes
            ):
                try:
                    part.remap_classes(change, learner.task)
                except CannotRemap as reason:
                    raise UserError(f"The run's {kind} {name} {reason}. Nothing was written.") from None
    network.remap_classes(change.groups)
    if fitted:
        _fit_merged_rows(network, change, *fitted)
    for holder in (learner.memory, learner.prototypes, learner.records):
        holder.remap_classes(change)
    known = accumulate(change.task_sizes, initial=0)
    learner.revisits = [
        sorted(set(change.labels[labels].tolist()) & set(range(count)))
        for labels, count in zip(learner.revisits, known, strict=False)
    ]
    for classifier in learner.classifiers.values():
        learner.refit(classifier)


def _merged_probabilities(learner: Learner, change: ClassMap) -> tuple[Tensor, Tensor]:
    """The exemplars' features, and what the head says of them with each group's probabilities added."""
    exemplars = learner.task.exemplars
    if not len(exemplars := exemplars[change.labels[exemplars.labels] >= 0]):
        raise UserError(
            f"method={learner.settings.method.name} decides by its head, and keeps no exemplars on which to fit a "
            "merged class's weights. Merge the labels after predicting, or train anew."
        )
    features = learner.extractor.shard(exemplars + Images.of(exemplars.pixels().flip(2), exemplars.labels))
    logits = _logits(learner.network, features)
    merged = torch.stack([logits[:, group].logsumexp(1) for group in change.groups], dim=1)
    return features, (merged / TEMPERATURE).softmax(1)


def _fit_merged_rows(network: Network, change: ClassMap, features: Tensor, wanted: Tensor) -> None:
    """The mean of two unlike rows would win for neither's images. The other classes' rows stay."""
    head = network.head
    parameters = [one for one in (head.weight, head.bias) if one is not None]
    starts = [one.clone() for one in parameters]
    fixed = torch.tensor([len(group) == 1 for group in change.groups]).repeat_interleave(
        head.views * head.rows_per_output
    )
    optimiser = torch.optim.LBFGS(parameters, max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        value = F.cross_entropy(_logits(network, features) / TEMPERATURE, wanted)
        value = value + RIDGE * (head.weight - starts[0]).square().sum() / starts[0].square().sum(1).mean()
        for parameter, gradient in zip(parameters, torch.autograd.grad(value, parameters), strict=True):
            parameter.grad = gradient.masked_fill(fixed.view(-1, *[1] * (gradient.ndim - 1)), 0)
        return value.detach()

    optimiser.step(loss)
    optimiser.zero_grad()


def _logits(network: Network, features: Tensor) -> Tensor:
    return network.correction(network.class_logits(features))
