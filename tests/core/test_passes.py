"""Passes after the stages give on two ranks what they give on one. Threads stand in for the ranks."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from cil_lightning.nets.precision import full_float32
from cil_lightning.ops.process_group import ProcessGroup

# One batch holds all 42 images, so that their order does not matter.
EWC = (
    *("method=ewc", "split.base=4", "train.batch_size=42", "trainer.sync_batchnorm=true"),
    *("dataset.augment.pad=0", "dataset.augment.flip=false"),
)


class Thread(ProcessGroup):
    world_size = 2

    def __init__(self, rank, barrier, parts):
        self.rank, self.barrier, self.parts = rank, barrier, parts

    def sum(self, values):
        self.parts[self.rank] = values.detach()
        self.barrier.wait()
        total = self.parts[0] + self.parts[1]
        self.barrier.wait()
        return total


def importance(learner):
    (penalty,) = (one for one in learner.plugins.values() if hasattr(one, "importance"))
    penalty.importance = []
    penalty.end_task(learner.task)
    return torch.cat([one.flatten() for one in penalty.importance])


def running_statistics(learner):
    network, own = learner.network.train(), torch.nn.BatchNorm1d(learner.network.width, affine=False)
    for batch in learner.task.batches(learner.task.new_images):
        own(network.features(batch.images))
    return torch.cat([one.flatten() for one in (*network.backbones.buffers(), *own.buffers())])


@pytest.mark.parametrize("work", [importance, running_statistics])
def test_sync_batchnorm_covers_a_pass_in_training_mode(run, work):
    alone, *ranks = (run.learner(*EWC) for _ in range(3))
    barrier, parts = threading.Barrier(2, timeout=60), {}
    for rank, learner in enumerate(ranks):
        learner.load_state_dict(alone.state_dict())
        learner.task._process_group = Thread(rank, barrier, parts)
    work = torch.no_grad()(work)
    with full_float32(), ThreadPoolExecutor(2) as pool:
        expected, found = work(alone), list(pool.map(work, ranks))
    assert expected.norm() > 0 and all((one - expected).norm() < 1e-4 * expected.norm() for one in found)
    assert not torch.overrides.has_torch_function([expected]), "The pass has left its mode behind"


def test_importance_does_not_depend_on_the_steps_precision(run):
    learner, found = run.learner(*EWC), []
    for learner.network.autocast_to in (None, torch.bfloat16):
        learner.reseed("importance")
        found.append(importance(learner))
    assert torch.equal(*found)
