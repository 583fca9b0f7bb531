"""Fits a method's batch, clipping, temperature and rates to a run that is unlike its paper's.

The papers train a batch-normalised network from scratch for thousands of steps. That forgives violent first steps, and
gives a slow part the time to catch up. docs/methods.md states these rules.
"""

import math
from collections.abc import Iterator
from typing import TypeVar

from pydantic import BaseModel
from torch.nn.modules.batchnorm import _BatchNorm

from cil_lightning.config.keys import under
from cil_lightning.config.roles import RATE_FACTORS
from cil_lightning.config.settings import Settings
from cil_lightning.config.traits import Trait
from cil_lightning.learner.build import build_plugins, takes_steps, trains_backbone
from cil_lightning.nets.head import Cosine
from cil_lightning.nets.network import Network
from cil_lightning.optim.schedule import Schedule
from cil_lightning.scenarios.scenario import Scenario

Changes = Iterator[tuple[str, float]]
Section = TypeVar("Section", bound=BaseModel)

# A user who sets one of these keys has chosen those too.
ALSO_GIVES = {
    "train.lr": RATE_FACTORS,
    "train.batch_size": ("train.first.batch_size",),
    "trainer.accumulate_grad_batches": ("train.batch_size", "train.first.batch_size"),
}
PAPERS_STEPS = 5000  # of a first task
FEWEST_STEPS, SMALLEST_BATCH = 150, 32
LONGEST_MOVE = 1  # of all weights together, by one gradient and its momentum
LEAST_COSINE_SCALE = 4
HEADS_TRAVEL, HIGHEST_HEAD_RATE = 2, 0.01  # under Adam, whose step moves a weight by about the rate
# For pretrained weights, by whether the backbone has batch norm and the optimiser is SGD.
HIGHEST_BACKBONE_RATE = {(True, True): 0.01, (True, False): 1e-4, (False, True): 1e-5, (False, False): 1e-5}


def adapted(settings: Settings, scenario: Scenario, network: Network) -> tuple[Settings, dict[str, float]]:
    """The adapted settings, and the keys that have changed. What the command line set stands."""
    counts, changes = [len(images) for images in scenario.train], dict[str, float]()
    if not (settings.origin.adapt and takes_steps(settings)) or _is_like_a_papers(settings, counts, network):
        return settings, changes
    given = [one for key in settings.origin.overridden for one in (key, *ALSO_GIVES.get(key, ()))]
    for rule in (_batch, _clipping, _temperature, _rates):
        for key, value in list(rule(settings, counts, network)):
            if not under(key, given):
                changes[key] = value if isinstance(value, int) else float(f"{value:.2g}")
                settings = _with(settings, key, changes[key])
    return settings, changes


def _trains_backbone(settings: Settings) -> bool:
    return trains_backbone(build_plugins(settings).values(), settings, [1, 1])


def _is_like_a_papers(settings: Settings, counts: list[int], network: Network) -> bool:
    return _ends_in_batch_norm(network) and not network.pretrained and _steps(settings, counts, 0) >= PAPERS_STEPS


def _batch(settings: Settings, counts: list[int], network: Network) -> Changes:
    """Smaller batches give a short task more steps for the same work."""
    if settings.train.steps:
        return
    first, divisor = Schedule.of_task(settings.train, 0).batch_size, 1
    while 0 < _steps(settings, counts, 0) * divisor < FEWEST_STEPS and first >= 2 * divisor * SMALLEST_BATCH:
        divisor *= 2
    for key, size in (("batch_size", settings.train.batch_size), ("first.batch_size", settings.train.first.batch_size)):
        if size and (smaller := max(size // divisor, SMALLEST_BATCH)) < size:
            yield f"train.{key}", smaller


def _clipping(settings: Settings, counts: list[int], network: Network) -> Changes:
    limits = [LONGEST_MOVE * (1 - one.momentum) / one.lr for one in _schedules(settings) if one.optimizer == "sgd"]
    if limits and min(limits) < (settings.trainer.gradient_clip_val or math.inf):
        yield "trainer.gradient_clip_val", min(limits)


def _temperature(settings: Settings, counts: list[int], network: Network) -> Changes:
    """Sharpened logits magnify the first gradients, and a cosine head's learned scale has no time to grow."""
    if not isinstance(network.head, Cosine):
        if settings.head.temperature < 1:
            yield "head.temperature", 1.0
    elif (temperature := network.head.scale.item() / LEAST_COSINE_SCALE) < settings.head.temperature:
        yield "head.temperature", temperature


def _rates(settings: Settings, counts: list[int], network: Network) -> Changes:
    """New classes' rows must get as far as the old ones', and pretrained weights must stay near their start."""
    train, steps = settings.train, _steps(settings, counts, 1)
    has_head = not any(Trait.HEAD in one.rules_out for one in build_plugins(settings).values())
    adams_head = has_head and train.optimizer in ("adam", "adamw", "muon") and settings.protocol.boundaries
    if adams_head and steps and (rate := min(HEADS_TRAVEL / steps, HIGHEST_HEAD_RATE)) > train.lr:
        yield "train.head_rate", rate / train.lr
    normalised = _ends_in_batch_norm(network)
    share = min(HIGHEST_BACKBONE_RATE[normalised, one.optimizer == "sgd"] / one.lr for one in _schedules(settings))
    if network.pretrained and share < 1 and _trains_backbone(settings):
        yield "train.backbone_rate", share


def _schedules(settings: Settings) -> list[Schedule]:
    return [Schedule.of_task(settings.train, index) for index in (0, 1)]


def _steps(settings: Settings, counts: list[int], task: int) -> int:
    """Updates on the new images of the first task, or of the second. An extension may bring that."""
    images = counts[min(task, len(counts) - 1)]
    return Schedule.of_task(settings.train, task).updates(images, settings.trainer.accumulate_grad_batches)


def _ends_in_batch_norm(network: Network) -> bool:
    layers = [one for one in network.backbones[0].modules() if list(one.parameters(recurse=False))]
    return bool(layers) and isinstance(layers[-1], _BatchNorm)


def _with(section: Section, key: str, value: float) -> Section:
    name, _, rest = key.partition(".")
    return section.model_copy(update={name: _with(getattr(section, name), rest, value) if rest else value})
