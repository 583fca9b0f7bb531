"""The Callback that notices a task that was not learned, and names the likely cause and the key to change."""

from collections.abc import Iterator
from typing import Any, cast

import torch
from lightning.pytorch import Callback, LightningModule, Trainer

from cil_lightning.common.errors import shortlist
from cil_lightning.common.text import counted
from cil_lightning.config.settings import Settings
from cil_lightning.config.traits import Trait
from cil_lightning.data.images import Images
from cil_lightning.engine.module import IncrementalModule
from cil_lightning.engine.scoring.answers import accuracy_on
from cil_lightning.engine.scoring.scored_images import ScoredImages
from cil_lightning.learner.learner import Learner
from cil_lightning.metrics import collapse
from cil_lightning.ops.moments import to_float64
from cil_lightning.optim.schedule import Schedule
from cil_lightning.scenarios.scenario import Scenario
from cil_lightning.store.confusions import confusion_in
from cil_lightning.store.run_folder import Results

# Fewer steps than this seldom train a network from scratch.
FEW_STEPS = 100
LATEST_IMAGES = 200
FEWEST_SHOWN = 3  # The largest class may have so many times the images of one that is expected to be learned.
# Rates from which a network without normalisation after its last layer tends to die.
HIGH_RATES = {"sgd": 0.03, "adam": 0.003, "adamw": 0.003, "muon": 0.003}
UNTRAINED_CAUSE = (
    "Likely causes: too few images, features that do not suit them, or labels that do not follow them. "
    "Add images, try a larger dataset.image_size or another backbone, and check dataset.root."
)


class Diagnosis(Callback):
    """Follows `AccuracyMatrix`, whose counts and features it reads. It changes nothing that a run learns."""

    def __init__(self, scored: ScoredImages, results: Results, scenario: Scenario) -> None:
        self.scored, self.results, self.scenario = scored, results, scenario

    def on_fit_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        module = cast(IncrementalModule, pl_module)
        task = module.learner.tasks_begun
        self.results["warnings"] += [{"kind": kind, "task": task, "message": text} for kind, text in self._find(module)]

    def _find(self, module: IncrementalModule) -> Iterator[tuple[str, str]]:
        learner, results = module.learner, self.results
        norms, sums, squares = self._feature_statistics(learner)
        dead = collapse.dead_features(norms, sums, squares)
        exploded = None if dead else collapse.exploding_features(norms, len(sums))
        if dead:
            yield "dead_features", f"{dead} {_cause_in_training(module, diverged=True)}"
        if exploded:
            yield "exploding_features", f"{exploded} {_cause_in_training(module, diverged=True)}"
        confusion = torch.tensor(confusion_in(scores := results["classifiers"][results["headline"]]))
        old_classes, counts = learner.old_classes, self.scenario.counts_before(learner.tasks_begun, learner.classes)
        # A scenario may give a class too few images to be learned.
        expected = (counts * FEWEST_SHOWN >= counts.max()) | (not results["scenario"])
        judged = confusion * expected[:, None]
        if Trait.TASK_LABELS in learner.traits:  # Each task is a problem of its own.
            sign = collapse.chance_accuracy(judged[old_classes:, old_classes:], 0)
        else:
            sign = collapse.chance_accuracy(judged, old_classes)
        if sign and learner.revisits[-1]:
            stream = self.scenario.train[learner.task_index]
            sign = None if _has_learned_its_own(learner, scores, confusion) or _follows(learner, stream) else sign
        if sign:
            yield "chance_accuracy", f"{sign} {_cause_in_training(module, diverged=bool(dead or exploded))}"
        elif learner.task.single_pass and _tells_new_classes_apart(learner, scores):
            return  # In a single pass the newest classes lag, until later steps have replayed them.
        elif unpredicted := collapse.unpredicted_classes(confusion, old_classes, results["class_names"], expected):
            sign, names = unpredicted
            sound = old_classes and not (dead or exploded)
            cause = _cause_of_rigidity(module) if sound else _cause_in_training(module, bool(dead or exploded))
            yield "new_classes_not_predicted", f"{sign}: {shortlist(names, 5)}. {cause}"

    @torch.no_grad()
    def _feature_statistics(self, learner: Learner) -> tuple[torch.Tensor, ...]:
        """Norms and moments of the newest backbone's features, since healthy frozen ones would hide its state."""
        features = self.scored.features()[:, -learner.network.backbone_width :]
        norms, moments = [], to_float64(features.new_zeros(2, features.shape[1]))
        for chunk in map(to_float64, features.split(1024)):
            norms.append(chunk.norm(dim=1))
            moments += torch.stack([chunk.sum(0), chunk.square().sum(0)])
        return self.scored.assemble(torch.cat(norms)).cpu(), *learner.process_group.sum(moments).cpu()


def _has_learned_its_own(learner: Learner, scores: dict[str, Any], confusion: torch.Tensor) -> bool:
    """Of a task with known classes: its own test images or most of its classes are known, whatever became of others."""
    present = [*learner.revisits[-1], *range(learner.old_classes, learner.classes)]
    by_class = 100 * (confusion.diagonal() / confusion.sum(1))[present].nanmedian().nan_to_num(0)
    return max(scores["accuracy_matrix"][-1][-1] or 0, float(by_class)) >= _beyond_luck(learner.classes)


@torch.no_grad()
def _follows(learner: Learner, stream: Images) -> bool:
    """Whether a single pass knows its latest images. A stream that drifts is unlike most of the test images."""
    if not learner.task.single_pass:  # Several passes could learn them by heart.
        return False
    latest, headline = stream[-LATEST_IMAGES:], learner.classifiers[learner.settings.headline]
    commonest = int(latest.counts(learner.classes).max())
    return (accuracy_on(learner, headline, latest) or 0) > _beyond_luck(len(latest) / commonest)


def _beyond_luck(classes: float) -> float:
    """The accuracy a quarter of the way from guessing to 100%."""
    return 25 + 75 / classes


def _tells_new_classes_apart(learner: Learner, scores: dict[str, Any]) -> bool:
    """Among themselves. Where they come beside known classes, that is not measured."""
    among_themselves, count = scores["task_aware_matrix"][-1][-1], max(learner.task_sizes[-1], 1)
    return among_themselves is None or among_themselves >= _beyond_luck(count)


def _cause_in_training(module: IncrementalModule, diverged: bool) -> str:
    """Features that stay as the first task left them have its settings as their cause."""
    learner, settings = module.learner, module.learner.settings
    first = not learner.task_index or not learner.task.features_changed
    schedule = Schedule.of_task(settings.train, 0 if first else learner.task_index)
    rate_key = "train.first.lr" if first and settings.train.first.lr else "train.lr"
    epochs_key = "train.first_epochs" if first and schedule.epochs != settings.train.epochs else "train.epochs"
    epochs_key = _length_key(settings, epochs_key)
    steps = module.steps_done if first else module.task_steps
    lower_rate = f"Try {rate_key}={schedule.lr / 10:g}"
    if not steps and not settings.backbone.pretrained:
        return (
            f"The network was not trained. Raise {epochs_key}, or use a pretrained one by backbone=timm or backbone=hf."
        )
    if not module.steps_done:
        return UNTRAINED_CAUSE
    if isinstance(schedule.optimizer, dict):
        return f"Likely causes: {rate_key}={schedule.lr:g} does not suit your optimiser, or too little training."
    high = HIGH_RATES[schedule.optimizer]
    if steps and not diverged and schedule.lr < high / 300:
        return f"Likely cause: a rate of {schedule.lr:g} is too slow. Try {rate_key}={high / 3:g}."
    if steps >= (1 if diverged else FEW_STEPS) and schedule.lr >= high:
        rate = f"{schedule.optimizer.upper()} at a rate of {schedule.lr:g}"
        return f"Likely cause: {rate} is too fast for backbone={settings.backbone.kind}. {lower_rate}."
    if steps and diverged and settings.head.temperature < 1:
        return (
            f"Likely cause: head.temperature={settings.head.temperature:g} magnifies the first gradients. "
            f"Try head.temperature=1, or a lower {rate_key}."
        )
    if steps and diverged:
        return f"Likely cause: the rate is too high. {lower_rate}, or set trainer.gradient_clip_val."
    if 0 < steps < FEW_STEPS:
        keys = "train.batch_size" + f" or {rate_key}" * (schedule.lr >= high)
        return f"Likely cause: only {counted(steps, 'step')} of training. Raise {epochs_key}, or lower {keys}."
    return (
        f"Likely causes: too little training, or labels that do not follow the images. Raise {epochs_key}, "
        f"try another {rate_key}, and check dataset.root."
    )


def _cause_of_rigidity(module: IncrementalModule) -> str:
    learner = module.learner
    if not module.steps_done:
        return _cause_in_training(module, diverged=False)
    if not module.task_steps:
        return "Likely cause: the first task's features do not tell them apart. Raise train.first_epochs."
    weights = [
        f"method.plugins.{name}.weight"
        for name, options in learner.settings.method.plugins.items()
        if options.get("weight") and not learner.plugins[name].shapes_first_task
    ]
    cause = (
        f"Likely cause: {module.task_steps} steps are too few for their outputs to rise above the old classes'. "
        f"Raise {_length_key(learner.settings, 'train.epochs')}, "
        f"or lower one of {shortlist(['train.batch_size', *weights])}."
    )
    if Trait.PROTOTYPES in learner.traits and learner.settings.dataset.augment.pad:
        return f"{cause} Try dataset.augment.pad=0 too: only the new classes are seen padded, and may be known by that."
    return cause


def _length_key(settings: Settings, otherwise: str) -> str:
    """What gives a task more steps."""
    if settings.protocol.single_pass:
        return "the number of images"
    return "train.steps" if settings.train.steps else otherwise
