"""What the plugins compute from one batch. Nothing here reads a value back from the device."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, TypeVar

import torch
import torch.nn.functional as F
from torch import Tensor

from cil_lightning.common.errors import UserError
from cil_lightning.config.traits import Trait
from cil_lightning.core.plan import Stage
from cil_lightning.core.task import Task
from cil_lightning.data.batch import Batch
from cil_lightning.memory.exemplars import Memory
from cil_lightning.memory.reservoir import Reservoir
from cil_lightning.nets.network import Network

T = TypeVar("T")
MainLoss = Callable[[Tensor, Tensor], Tensor]


class Step:
    """What is computed from one batch. Each value is computed when a plugin first asks for it, and only once."""

    def __init__(self, task: Task, stage: Stage, batch: Batch, drawn: Batch | None = None) -> None:
        self.task, self.stage, self.batch = task, stage, batch
        self.drawn = drawn or batch  # the batch before any plugin transformed it
        self.network = task.network if stage.network is None else stage.network
        self.logged: dict[str, Tensor] = {}
        self._process_group = task.process_group
        self._maps, self._teacher_maps = (_Maps(dict.fromkeys(task.watched)) for _ in range(2))
        self._emphasis: Tensor | float | None = None
        self._allowed: Tensor | None = None
        self._shift: Tensor | None = None
        self._main_loss: MainLoss | None = None
        # The first plugin to ask for a value may do so under `no_grad`, and all the others get the same one.
        self._as_begun = partial(torch.set_grad_enabled, torch.is_grad_enabled())
        self._shared: dict[Callable, Any] = {}

    @property
    def teacher(self) -> Network:
        return self.task.teacher if self.stage.teacher is None else self.stage.teacher

    @cached_property
    def features(self) -> Tensor:
        with self._as_begun():
            return self.network.features(self.batch.images, maps=self._maps)

    @property
    def maps(self) -> dict[str, Any]:
        """The outputs of the layers that `task.watch` named, from the pass that gives the features."""
        _ = self.features
        return self._maps

    @cached_property
    def outputs(self) -> Tensor:
        """All of the head's outputs, which `batch.labels` index."""
        with self._as_begun():
            head = self.network.head
            return self.network.correction.in_training(head(self.network.dropout(self.features)), head)

    @property
    def logits(self) -> Tensor:
        """The head's logits, one for each class."""
        return self.network.head.per_class(self.outputs)

    @cached_property
    def teacher_features(self) -> Tensor:
        for name in [name for name in self._teacher_maps if not self.teacher.has_layer(name)]:
            del self._teacher_maps[name]  # It came with this task.
        with torch.no_grad():
            return self.teacher.features(self.batch.images, maps=self._teacher_maps)

    @property
    def teacher_maps(self) -> dict[str, Any]:
        _ = self.teacher_features
        return self._teacher_maps

    @cached_property
    def teacher_logits(self) -> Tensor:
        """The teacher's corrected logits, one for each class that it knows."""
        with torch.no_grad():
            return self.teacher.correction(self.teacher.class_logits(self.teacher_features))

    def once(self, function: Callable[["Step"], T]) -> T:
        """`function(step)`, computed once for all plugins that ask for it."""
        if function not in self._shared:
            with self._as_begun():
                self._shared[function] = function(self)
        return self._shared[function]

    def on(self, batch: Batch) -> "Step":
        """A step of its own on other rows."""
        return Step(self.task, self.stage, batch)

    def replay(self, source: Memory | Reservoir, count: int | None = None, among: Tensor | None = None) -> "Step":
        """A step of its own on a fresh, augmented draw: `count` images over all ranks, or as many as this one's."""
        count = self.batch.size * self._process_group.world_size if count is None else count
        return self.on(self.task.as_replayed(self.task.draw(source, count, among)))

    def replays(self, source: Memory | Reservoir, draws: int, count: int | None = None) -> list["Step"]:
        """Several `replay`s after this step's own pass, which they share if the network treats rows alike."""
        shares = self.network.is_row_wise and not self._maps and "features" not in vars(self)
        if not shares:
            _ = self.outputs  # Batch norm and dropout meet the new images first.
        replays = [self.replay(source, count) for _ in range(draws)]
        if shares:
            steps = [self, *replays]
            whole = self.on(replace(self.batch, images=torch.cat([one.batch.images for one in steps])))
            sizes = [len(one.batch.images) for one in steps]
            for one, features, outputs in zip(
                steps, whole.features.split(sizes), whole.outputs.split(sizes), strict=True
            ):
                vars(one).update(features=features, outputs=outputs)
        return replays

    def view(self) -> "Step":
        """A step of its own on another augmentation of the drawn images, row for row, and without any `transform`."""
        drawn, views = self.drawn, self.network.head.views
        return self.on(replace(drawn, images=self.task.augment(drawn.pixels), labels=drawn.classes * views))

    def sum(self, values: Tensor) -> Tensor:
        """The sum of one value for each of the first rows, over all devices, leaving out rows of weight 0."""
        return self._process_group.sum_for_loss((values * self.batch.weights[: len(values)]).sum())

    def mean(self, values: Tensor) -> Tensor:
        """The mean of one value for each of the first rows, over all devices, leaving out rows of weight 0."""
        return self._process_group.mean_for_loss(values, self.batch.weights[: len(values)])

    def covariance(self, rows: Tensor) -> Tensor:
        """The rows' covariance over all devices. Rows of weight 0 count, or a last batch could have too few."""
        count = len(rows) * self._process_group.world_size
        centred = rows - self._process_group.sum(rows.detach().sum(0)) / count
        return self._process_group.sum_for_loss(centred.T @ centred) / max(count - 1, 1)

    def log(self, name: str, value: Tensor) -> None:
        """A scalar that is logged as train/<name>, averaged like the loss terms, but not trained on."""
        if not isinstance(value, Tensor) or value.ndim:
            raise UserError(f"`step.log('{name}', ...)` takes a scalar tensor. For a plain number, use `task.log`.")
        self.logged[name] = value.detach().float()

    def weigh_cross_entropy(self, factor: Tensor | float) -> None:
        """Multiply the step's cross-entropy by a number, or by one for each row."""
        self._emphasis = factor if self._emphasis is None else self._emphasis * factor

    def mask_classes(self, allowed: Tensor) -> None:
        """Leave classes out of the cross-entropy. `allowed` has a bool for each class, or for each row and class."""
        if allowed.dtype != torch.bool or allowed.shape[-1:] != (self.task.classes,):
            raise UserError(f"`mask_classes` takes a bool for each of the {self.task.classes} classes.")
        self._allowed = allowed if self._allowed is None else self._allowed & allowed

    def shift_logits(self, shift: Tensor) -> None:
        """Add a number to each class's outputs, in the cross-entropy alone."""
        if shift.shape != (self.task.classes,):
            raise UserError(f"`shift_logits` takes a number for each of the {self.task.classes} classes.")
        self._shift = shift if self._shift is None else self._shift + shift

    def adjusted(self, outputs: Tensor) -> Tensor:
        """Values in the shape of the head's outputs, as shifted and masked so far."""
        if self._shift is not None:
            outputs = outputs + self.network.head.per_output(self._shift, 0)
        for allowed in self._masks():
            # A row of weight 0 may have any label, and zero times infinity would spoil the sum.
            outputs = outputs.masked_fill(~(allowed | (self.batch.weights == 0)[:, None]), -torch.inf)
        return outputs

    def replace_cross_entropy(self, loss: MainLoss | None) -> None:
        """`loss(outputs, labels)` gives one value a row instead, still adjusted and weighed. None leaves it out."""
        if self._main_loss is not None:
            raise UserError("Two plugins replace the cross-entropy. Remove one.")
        self._main_loss = loss or _no_loss

    def replace_logits(self, *logits: Tensor) -> None:
        """The cross-entropy is that of these, one for each class, and not of the head's. Several give their sum."""

        def loss(outputs: Tensor, labels: Tensor) -> Tensor:
            head = self.network.head
            found = (head.per_class(self.adjusted(head.per_output(one, 0))) for one in logits)
            return torch.stack([F.cross_entropy(one, self.batch.classes, reduction="none") for one in found]).sum(0)

        self.replace_cross_entropy(loss)

    @property
    def has_main_loss(self) -> bool:
        return self._main_loss is not _no_loss

    def cross_entropy(self) -> Tensor:
        return self.mean(self.cross_entropies())

    def gradients(self, parameters: Sequence[Tensor]) -> list[Tensor]:
        """Those of the cross-entropy over all ranks. The step must have been made with gradients enabled."""
        with torch.enable_grad(), self.task.synchronised_norms():
            found = torch.autograd.grad(self.cross_entropy(), parameters, retain_graph=True, materialize_grads=True)
        group = self._process_group
        return [group.sum(one) / group.world_size for one in found] if group.is_distributed else list(found)

    def cross_entropies(self) -> Tensor:
        """Each row's, as adjusted and weighed."""
        outputs, labels = self.adjusted(self.outputs), self.batch.labels
        values = (
            F.cross_entropy(outputs, labels, reduction="none")
            if self._main_loss is None
            else self._main_loss(outputs, labels)
        )
        if values.shape != labels.shape:
            raise UserError('The loss that replaces the cross-entropy must give one value a row: use reduction="none".')
        return values if self._emphasis is None else values * self._emphasis

    def _masks(self) -> Iterator[Tensor]:
        """The outputs that compete: by the plugins' choice, and by the protocol."""
        task, head = self.task, self.network.head
        if self._allowed is not None:
            yield head.per_output(self._allowed, True)
        if task.context.seen is not None and not head.reserved:
            yield head.per_output(task.context.seen.images > 0, True)
        if Trait.TASK_LABELS in task.traits:
            # Extra outputs are the present task's, unless they are reserved for classes to come.
            tasks = task.class_tasks[(self.batch.labels // head.views).clamp_max(task.classes - 1)]
            yield head.per_output(tasks[:, None] == task.class_tasks, not head.reserved)


class _Maps(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        raise UserError(f"A plugin read the map '{name}'. Call `task.watch('{name}')` in its `begin_task`.")


def _no_loss(outputs: Tensor, labels: Tensor) -> Tensor:
    return outputs.new_zeros(len(labels))
