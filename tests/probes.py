"""Plugins that let tests watch a run from inside, or make it misbehave."""

import os
import random
import signal
import time
from dataclasses import replace

import torch

from cil_lightning import Plugin


class Stop(Plugin):
    """Sends SIGTERM, or STOP_SIGNAL, to its own process at the step of the run that STOP_AT_STEP names."""

    shapes_first_task = False

    def __init__(self):
        super().__init__()
        self.steps = 0

    def loss(self, step):
        self.steps += 1
        if str(self.steps) == os.environ.get("STOP_AT_STEP"):
            os.kill(os.getpid(), getattr(signal, os.environ.get("STOP_SIGNAL", "SIGTERM")))
        return {}


class Fault(Plugin):
    """Goes wrong in the second task."""

    def __init__(self, kind: str):
        super().__init__()
        self.kind = kind

    def loss(self, step):
        if not step.task.index:
            return {}
        if self.kind.startswith("die") and torch.distributed.get_rank() == 1:
            os.kill(os.getpid(), signal.SIGKILL)
        if self.kind.startswith("raise") and torch.distributed.get_rank() == 1:
            raise ValueError("planted")
        if self.kind.endswith("others_hang"):
            time.sleep(3600)
        if self.kind == "host_tensor":
            return {"fault": (step.logits * torch.ones(step.task.classes)).sum()}
        if self.kind == "numpy":
            step.features.detach().numpy()
        if self.kind == "wait":
            return {"fault": step.features[:, [0, 1]].sum()}
        return {"fault": step.features.sum() * float("nan")} if self.kind == "nan" else {}


class Spoil(Plugin):
    """Leaves LeNet after each task as failed training would."""

    online = True

    def __init__(self, kind: str):
        super().__init__()
        self.kind = kind

    def end_task(self, task):
        last = task.network.backbones[0][-2]
        if self.kind == "dead":
            last.bias.fill_(-1e6)
        if self.kind == "huge":
            last.weight.mul_(1e6)
        if self.kind == "shy":
            task.network.head.bias[0] = -1e3
        if self.kind == "mute" and task.old_classes:
            task.network.head.weight[task.old_classes :] = 0
        if self.kind in ("rigid", "mute") and task.old_classes:
            task.network.head.bias[task.old_classes :] = -1e3


class Uncapturable(Plugin):
    def __init__(self, kind: str):
        super().__init__()
        self.kind, self.calls = kind, 0

    def loss(self, step):
        size = step.features.square().mean()
        if self.kind == "item":
            return {"own": size * size.item()}
        if self.kind == "mask":
            return {"own": step.features[step.batch.classes == 0].square().sum()}
        if self.kind == "python_random":
            return {"own": size * random.random()}
        self.calls += 1
        return {"own": size}


class Average(Plugin):
    """Keeps state in a buffer that each step updates in place."""

    def __init__(self):
        super().__init__()
        self.register_buffer("level", torch.zeros(()))

    def loss(self, step):
        self.level.lerp_(step.features.detach().mean(), 0.1)
        return {"own": (step.features.mean() - self.level.clone()).square()}


class Centred(torch.nn.Module):
    def forward(self, features):
        return features - features.mean(0)


class Planted(Plugin):
    """Breaks one part of the contract."""

    def __init__(self, kind: str = ""):
        super().__init__()
        self.kind, self.hidden = kind, random.Random(0)

    def begin_task(self, task):
        if self.kind == "batch_leak" and not task.index:
            task.network.attach("centred", Centred())

    def plan(self, task, plan):
        if self.kind == "no_replay":
            plan.images = task.new_images

    def transform(self, task, batch):
        return replace(batch, labels=task.classes - 1 - batch.labels) if self.kind == "wrong_labels" else batch

    def after_step(self, step):
        bias = step.network.head.bias
        if self.kind == "own_weights":
            bias += 1e-4 * torch.distributed.get_rank()
        if self.kind == "reads_back":
            bias += 1e-4 * step.logits.mean().item()
        if self.kind == "unsaved_state":
            bias[0] += 1e-2 * self.hidden.random()

    def end_task(self, task):
        if self.kind == "own_statistics":
            task.prototypes.radius = task.feature_shard(task.new_images).std()
