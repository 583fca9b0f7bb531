"""What each rank of test_captured_ranks.py runs: python -m tests.engine.ranks_side JSON"""

import json
import os
import sys
from pathlib import Path
from unittest import mock

import torch
from lightning.pytorch import Callback

from benchmarks.recorded_graphs import RecordedGraphs
from cil_lightning import Plugin
from tests.contract import captured
from tests.support import command

SECOND = os.environ.get("RANK") == "1"


class ReadsOnOneRank(Plugin):
    def after_step(self, step):
        if SECOND:
            step.features.sum().item()


class Uneven(Plugin):
    """The second rank alone reaches one parameter, and no rank the other."""

    def __init__(self):
        super().__init__()
        self.reached, self.idle = torch.nn.Parameter(torch.ones(2)), torch.nn.Parameter(torch.ones(2))

    def loss(self, step):
        return {"uneven": self.reached.sum() if SECOND else torch.zeros(())}

    def before_update(self, step):
        assert (self.reached.grad.tolist(), self.idle.grad) == ([0.5, 0.5], None)


class NoBroadcastBetweenSteps(Callback):
    """Lightning's own, of a flag that it then reads back, would make every step wait for the device."""

    def on_train_epoch_start(self, trainer, module):
        self.patch = mock.patch("torch.distributed.broadcast")
        self.broadcast = self.patch.start()

    def on_train_epoch_end(self, trainer, module):
        self.patch.stop()
        self.broadcast.assert_not_called()


def failing_on_one_rank(stage):
    original = getattr(RecordedGraphs, stage)

    def call(graphs, run):
        result = original(graphs, run)
        if SECOND and stage == "record":
            raise RuntimeError("planted")
        return "planted" if SECOND else result

    return mock.patch.object(RecordedGraphs, stage, call)


if __name__ == "__main__":
    replays = {}
    for name, arguments in json.loads(sys.argv[1]).items():
        command(*arguments, f"output_dir=eager/{name}")
        with failing_on_one_rank(name) if hasattr(RecordedGraphs, name) else mock.patch.dict({}):
            _, replays[name] = captured(command, *arguments, f"output_dir=captured/{name}")
    Path(f"replays{os.environ['RANK']}.json").write_text(json.dumps(replays))
