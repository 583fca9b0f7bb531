"""A run's parts, and the order in which they are called."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import replace
from itertools import accumulate, chain

import torch
from torch import Tensor, nn

from cil_lightning.common.errors import UserError
from cil_lightning.common.seeds import derive_seed, seed_all
from cil_lightning.config.settings import Settings
from cil_lightning.config.traits import Trait
from cil_lightning.core.classifier import Classifier
from cil_lightning.core.plan import Plan, Stage
from cil_lightning.core.plugin import Plugin
from cil_lightning.core.seen_classes import SeenClasses
from cil_lightning.core.step import Step
from cil_lightning.core.task import RunContext, Task
from cil_lightning.data.augment import Augmentation
from cil_lightning.data.batch import Batch, Inputs
from cil_lightning.data.images import Images
from cil_lightning.features.extractor import FeatureExtractor
from cil_lightning.features.probes import agree, probe_features
from cil_lightning.features.prototypes import Prototypes
from cil_lightning.features.text_embeddings import Sentences
from cil_lightning.learner import plugin_checks
from cil_lightning.learner.kept_features import KeptFeatures
from cil_lightning.learner.records import Examples, Records
from cil_lightning.memory.exemplars import Memory
from cil_lightning.memory.reservoir import Reservoir
from cil_lightning.memory.selection import Selection
from cil_lightning.nets.network import Network
from cil_lightning.nets.state import Attributes
from cil_lightning.nets.view import PLAIN, View
from cil_lightning.ops.process_group import ProcessGroup
from cil_lightning.optim.optimiser import Group, capped, trained
from cil_lightning.optim.schedule import Schedule


class Learner(nn.Module):
    """Holds a run's network, plugins, classifiers and memory, and calls their hooks as a task goes by."""

    task: Task  # Without boundaries it is one for the whole run, with all classes.
    new_images: Images

    def __init__(
        self,
        settings: Settings,
        network: Network,
        plugins: dict[str, Plugin],
        classifiers: dict[str, Classifier],
        selection: Selection,
        process_group: ProcessGroup,
    ) -> None:
        super().__init__()
        self.settings, self.process_group, self.plugins, self.classifiers = (
            settings,
            process_group,
            plugins,
            classifiers,
        )
        parts: list[Plugin | Classifier] = [*plugins.values(), *classifiers.values()]
        supplies = [*network.head.supplies, *(trait for plugin in plugins.values() for trait in plugin.supplies)]
        supplies += [Trait.TASK_LABELS] * settings.protocol.task_labels
        supplies += [Trait.CLASS_TEXTS] * (settings.text.use is True)
        self.traits = frozenset([*supplies, *(need for part in parts for need in part.needs)])
        self.attributes = {part: Attributes(part) for part in parts}
        # Stored optimisers number the parameters in the order of these three.
        self.plugin_modules = nn.ModuleList(plugins.values())
        self.classifier_modules = nn.ModuleList(classifiers.values())
        self.network = network
        self.augmentation = Augmentation(settings.dataset)
        shape = settings.dataset.stored_shape
        self.memory = Memory(settings.memory, selection, shape)
        self.reservoir = (
            Reservoir(settings.memory.quota(1), shape, process_group) if Trait.RESERVOIR in self.traits else None
        )
        self.seen = None if settings.protocol.boundaries else SeenClasses()
        self.prototypes = Prototypes(network.width)
        self.records = Records()
        self.extractor = FeatureExtractor(network, process_group, list(plugins.values()))
        self.tasks_begun = self.images_seen = 0
        self.task_sizes: list[int] = []  # of the tasks that have begun
        self.revisits: list[list[int]] = []  # the old classes that each task has had images of
        self.trainable_parameters = 0  # in the present task's stages
        self.real_counts: list[int] = []  # of each class, in the images open to the present task
        self._modules_begun: set[str] = set()  # the plugins' own, as far as `begin_task` makes them
        self._names: list[str] = []
        self._sentences: Sentences | None = None
        self._kept_features: dict[Stage, KeptFeatures | None] = {}
        self.has_forgotten = False  # images that its classifiers were fitted on
        self.probed = torch.empty(0)  # the probes' features as the last finished task left them

    @property
    def device(self) -> torch.device:
        return self.network.mean.device

    @property
    def task_index(self) -> int:
        return self.tasks_begun - 1

    @property
    def classes(self) -> int:
        return sum(self.task_sizes)

    @property
    def old_classes(self) -> int:
        return sum(self.task_sizes[:-1])

    @property
    def class_tasks(self) -> Tensor:
        """The task that brought each class so far, which a task-free run hides from its parts."""
        return torch.repeat_interleave(torch.tensor(self.task_sizes)).to(self.device)

    @property
    def views(self) -> list[View]:
        """All in which its classifiers read an image, the plain one first."""
        return list(dict.fromkeys(chain([PLAIN], *(one.views(self.network) for one in self.classifiers.values()))))

    def read_by(self, classifier: Classifier, features: Tensor | list[Tensor]) -> Tensor:
        """Of the features in all `views`, those that the classifier scores."""
        return torch.stack([features[self.views.index(view)] for view in classifier.views(self.network)])

    def reseed(self, *position: object) -> None:
        """Seeding by position makes a hook's draws independent of other plugins, of warm-ups and of resuming."""
        task = self.tasks_begun if self.settings.protocol.boundaries else None
        seed_all(derive_seed(self.settings.seed, task, *position), self.device)

    def initialise(self) -> None:
        """Give the backbone its starting weights. A run that loads a finished task needs none."""
        self.reseed("initialise")
        self.network.reinitialise()

    def begin_task(self, task_sizes: list[int], revisited: Sequence[int] = ()) -> None:
        """Begin the next of the run's tasks."""
        index, network = self.tasks_begun, self.network
        self.revisits.append(list(revisited))
        self.tasks_begun, self.task_sizes = index + 1, task_sizes[: index + 1]
        if self.seen is not None:
            if index:
                self.task.logged.clear()
                return
            task_sizes, self.seen.images = [sum(task_sizes)], torch.zeros(sum(task_sizes))
        schedule = Schedule.of_task(self.settings.train, index)
        if self.settings.trainer.fast_dev_run:
            schedule = replace(schedule, epochs=min(schedule.epochs, 1), epoch_steps=None)
        vars(self).pop("task", None)  # Its teacher goes before the next is made.
        teacher = network.copy().requires_grad_(False).eval() if index and self._wants_teacher() else None
        context = RunContext(
            network,
            self.memory,
            self.reservoir,
            self.prototypes,
            self.extractor,
            self.augmentation,
            self.process_group,
            self.seen,
            self.traits,
        )
        self.task = Task(context, task_sizes, index, revisited, schedule, teacher)
        self.reseed("head")
        network.correction.end(network.head)
        network.head.grow(self.task.classes)
        network.correction.grow(self.task.classes)
        if (model := self._sentences) and not network.rebuilding:
            network.texts.open(model.embeddings.shape[2], model.projection, model.scale)
        network.editable = True
        order = sorted(self.plugins, key=lambda name: Trait.SPARE_OUTPUTS not in self.plugins[name].supplies)
        for plugin in self._in_turn("begin_task", order):
            plugin.begin_task(self.task)
        network.editable = False
        if self.seen is not None:
            self.task.hide_boundaries()
        self._modules_begun |= plugin_checks.own_modules(self.plugins).keys()
        self.to(self.device).eval()

    def name_classes(self, names: list[str], sentences: Sentences | None) -> None:
        """Of all the run's classes, each task's parts are told those so far. `sentences` are of the last ones."""
        self._names, self._sentences = names, sentences

    @torch.no_grad()
    def plan(self, images: list[Images], inherited: Tensor | int = 0) -> Plan:
        """`images` are the training images of each task up to this one. `inherited` counts a parent's, by class."""
        task, counts = self.task, [len(part) for part in images]
        # An extension numbers on from its parent, whose images it does not have.
        ends = list(accumulate(counts, initial=max(0, self.images_seen - sum(counts[:-1]))))
        images = [part.with_ids(start + torch.arange(len(part))) for part, start in zip(images, ends, strict=False)]
        plan, self.new_images, self.images_seen = task.open(images), images[-1], ends[-1]
        self._tell_names()
        if task.has_boundaries and task.revisited:
            now, so_far = images[-1].counts(task.classes), Images.joined(images).counts(task.classes)
            task.count_images(so_far - now + inherited, now)
        old = images[:-1] if Trait.OLD_DATA in self.traits else [self.memory.images]
        self.real_counts = sum((part.counts(task.classes) for part in old), images[-1].counts(task.classes)).tolist()
        task.trainable = [
            one for part in (self.plugin_modules, self.network) for one in part.parameters() if one.requires_grad
        ]
        for plugin in self._in_turn("plan", self._told_of_boundaries):
            plugin.plan(task, plan)
        plugin_checks.refuse_late_modules(self.plugins, self._modules_begun)
        plugin_checks.refuse_unsound_stages(task, self.parameters(), len(self.new_images))
        for stage in plan.stages:
            if not trained(self.parameters(), self.groups(stage)):
                stage.schedule = replace(stage.schedule, epochs=0)
        stepping = [stage for stage in plan.stages if stage.schedule.epochs]
        self._kept_features = {stage: KeptFeatures.of(task, stage) for stage in stepping}
        self.trainable_parameters = sum(one.numel() for one in self._trained_in(stepping))
        self.memory.place(self.device, with_pixels=Trait.REPLAY_DRAWS in self.traits or task.single_pass)
        return plan

    def is_stream(self, stage: Stage) -> bool:
        """Whether the stage is a single pass over `new_images`, which its plugins cannot reach."""
        return self.task.single_pass and stage is self.task.plan

    def groups(self, stage: Stage) -> list[Group]:
        """The stage's parameter groups, and last a group of all that is frozen in it."""
        frozen = [self.classifier_modules, *self.task.plan.frozen, *filter(None, [stage.teacher])]
        frozen += [self.network] * (stage.network not in (None, self.network))
        return [*self._rated(stage), Group((one for module in frozen for one in module.parameters()), lr=0)]

    def acting(self, stage: Stage) -> dict[str, Plugin]:
        return {name: one for name, one in self.plugins.items() if stage.plugins is None or one in stage.plugins}

    def losses(self, stage: Stage, inputs: Inputs) -> tuple[Step, dict[str, Tensor]]:
        plugins = self.acting(stage)
        images = self.augmentation(inputs.pixels) if stage.augment else self.augmentation.centre(inputs.pixels)
        batch = drawn = Batch.of(inputs, images, self.memory.stored_with(inputs.ids))
        if self.seen is not None:
            self.seen.add(drawn, self.process_group)
        for plugin in sorted(plugins.values(), key=lambda one: one.transform_order):
            batch = plugin.transform(self.task, batch)
        step = Step(self.task, stage, batch, drawn)
        if batch is drawn and (kept := self._kept_features.get(stage)):
            step.features = kept[inputs.ids]
        terms: dict[str, Tensor] = {}
        for name, plugin in plugins.items():
            if not isinstance(own := plugin.loss(step), Mapping):
                raise UserError(f"The `loss` of plugin '{name}' must return a dict of named terms, even an empty one.")
            for term, value in own.items():
                if not isinstance(value, Tensor) or value.ndim:
                    raise UserError(f"The term '{term}' of plugin '{name}' must be a scalar tensor: use step.mean.")
                terms[f"{name}.{term}" if term in terms or term in ("cross_entropy", "loss") else term] = value
        if not (terms or step.has_main_loss):
            raise UserError("A plugin left out the cross-entropy, and none gave another term.")
        return step, {"cross_entropy": step.cross_entropy(), **terms} if step.has_main_loss else terms

    @torch.no_grad()
    def end_task(self) -> None:
        task, new = self.task, self.new_images
        self.eval().zero_grad()
        self._kept_features = {}
        task.features_changed = self._trains_features() or bool(self.network.branches)
        if task.has_boundaries:
            self.network.head.drop_extra_outputs()
        merging, drifting = (
            [name for name in self._told_of_boundaries if trait in self.plugins[name].supplies]
            for trait in (Trait.MERGED_WEIGHTS, Trait.DRIFT)
        )
        for plugin in self._in_turn("end_task", merging):
            plugin.end_task(task)
        if Trait.PROTOTYPES in self.traits:
            self.prototypes.add(task.features(new), new.labels.to(self.device))
        for plugin in self._in_turn("end_task", drifting):
            plugin.end_task(task)
        if Trait.PROTOTYPES in self.traits and task.revisited:  # Only now are old and new features alike.
            features, labels = task.features(new), new.labels.to(self.device)
            for label in task.revisited:
                self.prototypes.revisit(label, features[labels == label], task.new_share(label))
        others = [name for name in self._told_of_boundaries if name not in (*merging, *drifting)]
        for plugin in self._in_turn("end_task", others):
            plugin.end_task(task)
        plugin_checks.refuse_late_modules(self.plugins, self._modules_begun)
        self.eval()
        before, self.probed = self.probed, probe_features(self.network)
        moved = torch.tensor(int(self.task_index > 0 and not agree(before, self.probed)))
        task.features_changed |= bool(self.process_group.sum(moved))
        if Trait.MEMORY in self.traits:
            self._remember(self.memory, new)
        self._record(new)
        if task.single_pass and not task.plan.stages:
            task.pass_once(new)
        for name, classifier in self.classifiers.items():
            self.reseed("classifier", name)
            classifier.grow(task)
            if not ((self.revisits[-1] or self.has_forgotten) and self.refit(classifier)):
                classifier.fit(task)
            classifier.to(self.device).eval()
        self.has_forgotten = False
        new.feature_cache.clear()

    def task_as_of(self, images: int) -> Task:
        """For an anytime test: the task, with a copy of the memory as it would be if the stream ended there."""
        task = copy(self.task)
        if Trait.MEMORY in self.traits:
            task.memory = deepcopy(self.memory)
            self._remember(task.memory, self.new_images[:images])
        return task

    def as_given(self, scores: Tensor, labels: Tensor) -> Tensor:
        """The scores of the classes so far. Where the task is given, those of an image's own task alone are finite."""
        return self.task.within_tasks(scores[:, : self.classes], labels)

    @property
    def refits_exactly(self) -> bool:
        """All that it has learned follows from kept features."""
        return self.records.complete and all(one.refits for one in self.classifiers.values())

    def refit(self, classifier: Classifier) -> bool:
        """Fit a classifier anew on all training images' features. False if some are not kept, or it cannot refit."""
        kept = self.records.kept
        if not (classifier.refits and kept and self.records.complete):
            return False
        classifier.refit(kept.rows[:, 0], kept.labels)
        return True

    @property
    def _told_of_boundaries(self) -> list[str]:
        return list(self.plugins) if self.task.has_boundaries else []

    def _tell_names(self) -> None:
        task, texts = self.task, self.network.texts
        task.class_names = self._names[: task.classes]
        if self._sentences:
            first = len(self._names) - len(self._sentences)
            task.new_sentences = self._sentences[texts.classes - first : task.classes - first]
            texts.extend(task.sentences.embeddings)

    def _remember(self, memory: Memory, images: Images) -> None:
        self.reseed("memory")
        returns = torch.tensor([label for labels in self.revisits[:-1] for label in labels], dtype=torch.long)
        visits = None if self.task.is_delivery else 1 + returns.bincount(minlength=self.classes)
        memory.update(images, self.classes, self.task.features, visits)

    def _rated(self, stage: Stage) -> list[Group]:
        """The stage's groups, under `train.head_rate` and `train.backbone_rate`."""
        train, network, rate = self.settings.train, stage.network or self.network, stage.schedule.lr
        groups = stage.groups
        if self.task_index and train.head_rate != 1:
            groups = [Group(network.head.parameters(), rate * train.head_rate), *groups]
        if train.backbone_rate == 1:
            return groups
        return capped([Group(network.backbones.parameters()), *groups], network.backbones, rate, train.backbone_rate)

    def _record(self, new: Images) -> None:
        records, options = self.records, self.settings.confidence
        records.calibrations = {}
        if self.task.features_changed:
            records.scored = None
        if options.calibration == "cross_validation":
            features = Examples.of(new, self.task.features(new)[:, None])
            records.keep_features(features, not self.task.index, options.kept_features)
        elif options.calibration == "none":
            records.kept, records.complete = None, False

    def _wants_teacher(self) -> bool:
        if self.network.rebuilding:  # Only `begin_task` runs.
            return any(
                one.uses_teacher and type(one).begin_task is not Plugin.begin_task for one in self.plugins.values()
            )
        fixed = Trait.FROZEN_BACKBONE in self.traits and not (self.network.extensions or self.settings.learner_targets)
        return any(part.uses_teacher for part in self.attributes if isinstance(part, Plugin) or not fixed)

    def _trains_features(self) -> bool:
        behind = {one for part in (self.network.backbones, self.network.extensions) for one in part.parameters()}
        return bool(behind & self._trained_in(self.task.plan.stages))

    def _trained_in(self, stages: Iterable[Stage]) -> set[nn.Parameter]:
        groups = (group for stage in stages for group in trained(self.parameters(), self.groups(stage)))
        return {one for _, members in groups for one in members}

    def _in_turn(self, hook: str, names: Iterable[str]) -> Iterator[Plugin]:
        for name in names:
            self.reseed(hook, name)
            with plugin_checks.refusing_bare_hooks(name, self.network):
                yield self.plugins[name]
