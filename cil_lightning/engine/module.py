"""The LightningModule that lives through the run. Each fit trains the stages of the learner's present task."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch
from lightning.pytorch import LightningModule
from torch import Tensor

from cil_lightning.core.feed import Feed, Inputs
from cil_lightning.core.learner import Learner
from cil_lightning.core.schedule import Schedule
from cil_lightning.engine.step.capture import CudaGraphs, NotCapturable, StepFunction, capture
from cil_lightning.engine.step.compiling import RunCompiler
from cil_lightning.engine.step.stepper import Stepper
from cil_lightning.errors import notice
from cil_lightning.seeds import derive_seed


@dataclass
class Stage:
    feed: Feed
    schedule: Schedule


class Batches:
    def __init__(self, batches: Iterator[Inputs], count: int) -> None:
        self._batches, self._count = batches, count

    def __iter__(self) -> Iterator[Inputs]:
        return self._batches

    def __len__(self) -> int:
        return self._count


class IncrementalModule(LightningModule):
    def __init__(self, learner: Learner, graphs: CudaGraphs | None, compile_step: bool) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.learner, self.graphs = learner, graphs
        self.compiler = RunCompiler() if compile_step else None
        self.rate = 0.0  # of the present epoch
        self.steps_done = 0  # in the whole run
        self.epoch = self.batch = 0  # the next step's place in the task
        self.epochs: list[tuple[Stage, int]] = []
        self.optimizer: torch.optim.Optimizer | None = None
        self._step: StepFunction | None = None
        self._reported: set[str] = set()

    def schedule_task(self) -> None:
        """Lay the stages of the learner's plan end to end, as the epochs of one fit."""
        learner, settings = self.learner, self.learner.settings
        room = settings.speed.device_data_gib * 2**30 if learner.device.type == "cuda" else 0
        self.epoch, self.batch, self.epochs = 0, 0, []
        for images, schedule in learner.task.plan.stages:
            limit = settings.trainer.limit_train_batches
            stage = Stage(Feed(images, schedule.batch_size, learner.peers, learner.device, limit, room), schedule)
            self.epochs += [(stage, epoch) for epoch in range(schedule.epochs)]

    @property
    def task_steps(self) -> int:
        return sum(stage.feed.steps for stage, _ in self.epochs)

    @property
    def task_steps_done(self) -> int:
        return sum(stage.feed.steps for stage, _ in self.epochs[: self.epoch]) + self.batch

    def training_state(self) -> dict[str, Any]:
        return {
            "place": [self.epoch, self.batch, self.steps_done],
            "optimizer": self.optimizer.state_dict()["state"] if self.optimizer else None,
        }

    def load_training_state(self, state: dict[str, Any]) -> None:
        self.epoch, self.batch, self.steps_done = state["place"]
        if state["optimizer"] is not None:
            optimizer = self._stage_optimizer()
            optimizer.load_state_dict({**optimizer.state_dict(), "state": state["optimizer"]})

    def configure_optimizers(self) -> torch.optim.Optimizer | None:
        return self._stage_optimizer() if self.epoch < len(self.epochs) else None

    def train_dataloader(self) -> Batches:
        if self.epoch == len(self.epochs):
            return Batches(iter(()), 1)  # Lightning asks even when it will train no epoch, and warns at length 0.
        feed, learner = self.epochs[self.epoch][0].feed, self.learner
        seed = derive_seed(learner.settings.seed, learner.task.index, "shuffle", self.epoch)
        return Batches(feed.epoch(seed, self.batch), feed.steps - self.batch)

    def transfer_batch_to_device(self, batch: Inputs, device: torch.device, dataloader_idx: int) -> Inputs:
        return batch

    def on_fit_start(self) -> None:
        self._steps_counted.total.completed = self.steps_done

    def on_train_epoch_start(self) -> None:
        self.learner.train()
        stage, epoch = self.epochs[self.epoch]
        if self.optimizer is None:
            self.trainer.optimizers = [self._stage_optimizer()]
        stage.schedule.set_rate(self._stage_optimizer(), epoch)
        self.rate = stage.schedule.rate(epoch)

    def training_step(self, batch: Inputs, batch_idx: int) -> dict[str, Tensor]:
        if self._step is None:
            self._step = self._build_step(batch)
        self.learner.reseed("step", self.epoch, self.batch, self.learner.peers.rank)
        terms = self._step(*batch)
        self._advance()
        return terms

    def _advance(self) -> None:
        # A replayed step bypasses the wrapper by which Lightning counts `global_step`.
        self._steps_counted.increment_completed()
        self.steps_done += 1
        self.batch += 1
        stage, epoch = self.epochs[self.epoch]
        if self.batch == stage.feed.steps:
            self.epoch, self.batch = self.epoch + 1, 0
            if epoch + 1 == stage.schedule.epochs:
                # Frees the graph's memory before the next one is captured. The replay may still be running.
                if self.learner.device.type == "cuda":
                    torch.cuda.synchronize()
                self.optimizer = self._step = None
                stage.feed.release()

    @property
    def _steps_counted(self) -> Any:
        return self.trainer.fit_loop.epoch_loop.manual_optimization.optim_step_progress

    def _stage_optimizer(self) -> torch.optim.Optimizer:
        if self.optimizer is None:
            schedule = self.epochs[self.epoch][0].schedule
            self.optimizer = schedule.build_optimizer(self.learner.parameters(), self.learner.device.type == "cuda")
        return self.optimizer

    def _build_step(self, example: Inputs) -> StepFunction:
        backward = self.manual_backward if self.learner.peers.size > 1 else Tensor.backward
        stepper = Stepper(self.learner, self._stage_optimizer(), backward, self.compiler)
        if self.graphs is not None:
            try:
                return capture(stepper, example, self.graphs)
            except NotCapturable as reason:
                if str(reason) not in self._reported:
                    self._reported.add(str(reason))
                    notice(f"The step runs eagerly, which is slower, because {reason}.")
        return stepper
