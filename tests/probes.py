"""Plugins that let tests watch a run from inside, or make it misbehave."""

import hashlib
import os
import random
import signal
import time
from pathlib import Path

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


class Witness(Plugin):
    """Writes a digest of what this rank holds when each task is planned and when its training has ended."""

    shapes_first_task = False

    def __init__(self, folder: str):
        super().__init__()
        self.folder = folder

    def plan(self, task, plan):
        self.end_task(task)

    def end_task(self, task):
        tensors = [*task.network.parameters(), *task.network.buffers(), *task.prototypes.buffers()]
        tensors += [task.memory.images.pixels(), task.plan.images.pixels()]
        digest = hashlib.sha256(b"".join(tensor.detach().numpy().tobytes() for tensor in tensors)).hexdigest()
        Path(self.folder).mkdir(parents=True, exist_ok=True)
        with Path(self.folder, f"{torch.distributed.get_rank()}.txt").open("a") as file:
            print(digest, file=file)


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

    def __init__(self, kind: str):
        super().__init__()
        self.kind = kind

    def end_task(self, task):
        last = task.network.backbones[0][-2]
        if self.kind == "dead":
            last.bias.fill_(-1e6)
        if self.kind == "huge":
            last.weight.mul_(1e6)
        if self.kind == "rigid" and task.old_classes:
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
