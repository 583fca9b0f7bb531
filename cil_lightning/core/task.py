"""What plugins and classifiers see of the task being learned."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import torch
from torch import Tensor, nn

from cil_lightning.common.errors import UserError
from cil_lightning.config.traits import Trait
from cil_lightning.core.passes import Passes
from cil_lightning.core.plan import Plan
from cil_lightning.core.seen_classes import SeenClasses
from cil_lightning.core.task_classes import TaskClasses, boundary_error
from cil_lightning.data.augment import Augmentation
from cil_lightning.data.batch import Batch, Inputs
from cil_lightning.data.images import Images
from cil_lightning.features.drift import Estimator, Move, unchanged
from cil_lightning.features.extractor import FeatureExtractor
from cil_lightning.features.prototypes import Prototypes
from cil_lightning.features.statistics import ClassStatistics, Embedding
from cil_lightning.features.text_embeddings import Sentences
from cil_lightning.memory.exemplars import Memory
from cil_lightning.memory.reservoir import Reservoir
from cil_lightning.nets.backbones.text_tower import TextTower
from cil_lightning.nets.network import Network
from cil_lightning.nets.view import View
from cil_lightning.ops.process_group import ProcessGroup
from cil_lightning.optim.schedule import Schedule


@dataclass(frozen=True)
class RunContext:
    """What a run hands to each of its tasks."""

    network: Network
    memory: Memory
    reservoir: Reservoir | None
    prototypes: Prototypes
    extractor: FeatureExtractor
    augmentation: Augmentation
    process_group: ProcessGroup
    seen: SeenClasses | None  # in a task-free run
    traits: frozenset[str]  # all that the run's parts need or supply


class Task(Passes, TaskClasses):
    """The task being learned: its classes, images and schedule, the network and its teacher, and the memory."""

    def __init__(
        self,
        context: RunContext,
        sizes: list[int],
        index: int,
        revisited: Sequence[int],
        schedule: Schedule,
        teacher: Network | None,
    ) -> None:
        Passes.__init__(self, context.process_group, context.augmentation, schedule)
        TaskClasses.__init__(self, sizes[: index + 1], revisited, self.device)
        self.context, self._sizes, self.kept_teacher = context, sizes, teacher
        # Its images of known classes come to mend a finished run, and not as a scenario's next domain or visit.
        self.is_delivery = 0 < index <= context.network.settings.inherited_tasks
        self.network, self.memory, self.prototypes = context.network, context.memory, context.prototypes
        self.traits, self.single_pass = context.traits, context.network.settings.protocol.single_pass
        # Plugins may set these three, and others then follow them.
        self.views: Callable[[Tensor], Tensor] = lambda images: images  # each image's views, in the head's order
        self.drift: Callable[[Tensor], Tensor] = lambda features: features  # the teacher's features → the network's
        self.as_replayed: Callable[[Batch], Batch] = lambda batch: batch  # exemplars, for a pass of their own
        self.trainable: list[nn.Parameter] = []  # of the network and the plugins, from `plan` on
        self.features_changed = False  # known after the stages
        self.class_names: list[str] = []  # of the classes so far, from `plan` on
        self.new_sentences: Sentences | None = None
        self.watched: list[str] = []
        self.logged: dict[str, float] = {}
        self._images: list[Images] = []
        self._plan: Plan | None = None
        self._estimate_move: Estimator | None = None

    def open(self, images: list[Images]) -> Plan:
        """Hand over the training images of each task up to this one. Those of a single pass come only in steps."""
        nothing = Images.of(images[-1][:0].pixels(), images[-1].labels[:0].clone())
        self._images = [] if self.single_pass else images
        self._plan = Plan(nothing if self.single_pass else images[-1], self.schedule, held_out=nothing)
        return self._plan

    def pass_once(self, stream: Images) -> None:
        """Where no step has read the stream, its features are the single pass."""
        self._images = [stream]

    @property
    def teacher(self) -> Network:
        """The network as the previous task left it, frozen and in evaluation mode."""
        if not self.has_boundaries:
            raise boundary_error("teacher")
        if not self.index:
            raise UserError("A plugin asked for the teacher in the first task. Check `task.old_classes` first.")
        if self.kept_teacher is None:
            raise UserError("A part asked for the teacher, but none was kept. Give it `uses_teacher = True`.")
        return self.kept_teacher

    @property
    def reservoir(self) -> Reservoir:
        self._require(Trait.RESERVOIR, "reservoir")
        assert self.context.reservoir is not None
        return self.context.reservoir

    @property
    def exemplars(self) -> Images:
        """The images that the run keeps: its reservoir's if it has one, and otherwise its memory's."""
        return (self.memory if self.context.reservoir is None else self.context.reservoir).images

    @property
    def task_sizes(self) -> list[int]:
        """The classes of every task of the run, those to come too."""
        self._require(Trait.TASK_SIZES, "task_sizes")
        return list(self._sizes)

    @property
    def new_images(self) -> Images:
        if not self._images and self.single_pass:
            raise UserError(
                "A part read `task.new_images` or their statistics, but in a single pass they come only in the steps. "
                "Read `task.exemplars`, or do not declare it `online`."
            )
        if not self._images:
            raise UserError("`begin_task` only sets up modules and sees no images. Use `plan` or `end_task`.")
        return self._images[-1]

    @property
    def earlier_images(self) -> list[Images]:
        """All training images of each earlier task."""
        self._require(Trait.OLD_DATA, "earlier_images")
        return self._images[:-1]

    @property
    def sentences(self) -> Sentences:
        """Those of the new classes."""
        self._require(Trait.CLASS_TEXTS, "sentences")
        if self.new_sentences is None:
            raise UserError("`task.sentences` are known from `plan` on, in a run that brings classes.")
        return self.new_sentences

    @cached_property
    def text_tower(self) -> TextTower:
        """The model's own, loaded for this task. Ask for it in `plan`, if the steps will use it."""
        self._require(Trait.CLASS_TEXTS, "text_tower")
        return TextTower(self.network.settings.backbone).to(self.device)

    @property
    def plan(self) -> Plan:
        if self._plan is None:
            raise UserError("`begin_task` only sets up modules; the task has no plan yet.")
        return self._plan

    def watch(self, *layers: str) -> None:
        """Have this task's steps keep those layers' outputs, in `step.maps`."""
        for name in layers:
            self.network.layer(name)
        self.watched = list(dict.fromkeys([*self.watched, *layers]))

    def log(self, name: str, value: Tensor | float) -> None:
        """One number for this task, logged as plugin/<name>."""
        self.logged[name] = float(value)

    def draw(self, source: Memory | Reservoir, count: int, among: Tensor | None = None) -> Batch:
        """This rank's share of `count` exemplars, freshly augmented. `among` has a bool for each slot."""
        return self._as_batch(*source.device_buffer.draw(-(-count // self.process_group.world_size), among))

    def recall(self, source: Memory | Reservoir, slots: Tensor) -> Batch:
        """This rank's share of the exemplars in those slots, freshly augmented."""
        ranks = self.process_group.world_size
        places = torch.arange(-(-len(slots) // ranks) * ranks, device=slots.device)[self.process_group.shard()]
        return self._as_batch(*source.device_buffer.take(slots[places % len(slots)], (places < len(slots)).float()))

    def augment(self, pixels: Tensor) -> Tensor:
        """A fresh training augmentation of stored pixels, such as `batch.pixels`, as images in [0, 1]."""
        return self._augmentation(pixels)

    def within_tasks(self, scores: Tensor, classes: Tensor) -> Tensor:
        """Where the task is given, each row's scores of other tasks' classes become −∞. A class may have several."""
        if Trait.TASK_LABELS not in self.traits:
            return scores
        others = self.class_tasks[classes, None] != self.class_tasks
        return scores.unflatten(1, (self.classes, -1)).masked_fill(others[:, :, None], -torch.inf).flatten(1)

    def correct_drift(self, estimate: Estimator) -> None:
        """`estimate(embed)` gives the move of features that have gone through `embed`. The prototypes make it now."""
        self._estimate_move = cache(estimate)
        move, means = self._estimate_move(unchanged), self.prototypes.means
        for label in range(min(self.old_classes, len(means))):
            means[label] = move.points(label, means[label])

    def move(self, embed: Embedding | None = None) -> Move | None:
        """How old statistics of the features, or of `embed(features)`, should move. None without a drift correction."""
        return None if self._estimate_move is None else self._estimate_move(embed or unchanged)

    def features(self, images: Images, network: Network | None = None) -> Tensor:
        """The features of unaugmented images, in evaluation mode and the same on every rank."""
        return self.process_group.all_gather(self.feature_shard(images, network=network), len(images))

    def augmented_features(self, images: Images) -> Tensor:
        """The features of the images under a new augmentation at each call."""
        network = self.network
        shard = self.context.extractor.map(
            network, images, lambda pixels: network.features(self._augmentation(pixels), True)
        )
        return self.process_group.all_gather(shard, len(images))

    def feature_shard(
        self, images: Images, turns: int = 0, network: Network | None = None, branch: int | None = None
    ) -> Tensor:
        """The features of this rank's share of the images, after that many quarter turns or through that branch."""
        extractor, view = self.context.extractor, View(turns, branch)
        return extractor.shard(images, view) if network is None else extractor.shard_of(network, images, view)

    def statistics(
        self, images: Images | None = None, embed: Embedding | None = None, rows: Tensor | None = None
    ) -> ClassStatistics:
        """The class statistics of the new images, or of others. `rows` stand in for their `feature_shard`."""
        images = self.new_images if images is None else images
        rows = self.feature_shard(images) if rows is None else rows
        labels = images.labels[self.process_group.shard()].to(rows.device)
        return ClassStatistics(rows, labels, images.labels.unique().tolist(), self.process_group, embed)

    def _as_batch(self, inputs: Inputs, stored: dict[str, Tensor]) -> Batch:
        batch, views = Batch.of(inputs, self._augmentation(inputs.pixels), stored), self.network.head.views
        return batch if views == 1 else replace(batch, labels=batch.classes * views)

    def _require(self, need: Trait, member: str) -> None:
        if need not in self.traits:
            raise UserError(f"A plugin read `task.{member}` without declaring needs = (Trait.{need.name},).")
