"""Classifiers that choose a branch for each image, and score the image by the head on that branch's features."""

import math

import torch
import torch.nn.functional as F
from pydantic import NonNegativeInt
from torch import Tensor

from cil_lightning import Classifier, Network, Task, Trait


class LeastEntropy(Classifier):
    """TUNA (Wang et al., ICCV 2025): the mean of two softmaxes, under the surest branch and under the latest.

    The paper has a merged adapter for the second. Its authors' code builds that, and then reads the latest.
    """

    needs = (Trait.HEAD, Trait.BRANCHES)
    reads_branches = takes_known_classes = True

    def score(self, features: Tensor, network: Network) -> Tensor:
        logs = _log_probabilities(features, network)
        return _mixed(_chosen(logs, (logs.exp() * logs).sum(2).argmax(0)), logs[-1])


class RefinedBranch(Classifier):
    """MOS (Sun et al., AAAI 2025): the nearest mean under the first branch names a task, whose branch guesses again.

    After `refinements` further guesses, the head's softmax is averaged with that of the first cosines × the tasks.
    """

    needs = (Trait.HEAD, Trait.BRANCHES)
    reads_branches = True
    class_tensors = ("means", "tasks")
    means: Tensor  # under the first branch, and of unit length
    tasks: Tensor  # of each class

    def __init__(self, refinements: NonNegativeInt = 3) -> None:
        super().__init__()
        self.refinements = refinements
        self.register_buffer("means", torch.empty(0))
        self.register_buffer("tasks", torch.empty(0, dtype=torch.long))

    def fit(self, task: Task) -> None:
        rows = task.feature_shard(task.new_images, branch=0 if task.index else None)
        self.means = torch.cat([self.means, F.normalize(task.statistics(rows=rows).means).float().to(task.device)])
        self.tasks = torch.cat([self.tasks, self.tasks.new_full((task.new_classes,), task.index)])

    def score(self, features: Tensor, network: Network) -> Tensor:
        cosines, logs = F.normalize(features[0]) @ self.means.T, _log_probabilities(features, network)
        guess = cosines
        for _ in range(1 + self.refinements):
            guess = _chosen(logs, self.tasks[guess.argmax(1)])
        return _mixed(guess, (len(features) * cosines).log_softmax(1))


def _log_probabilities(features: Tensor, network: Network) -> Tensor:
    return torch.stack([network.correction(network.class_logits(one)) for one in features]).log_softmax(2)


def _chosen(rows: Tensor, branches: Tensor) -> Tensor:
    """Of branches×N×C, each image's row under its own branch."""
    return rows.gather(0, branches[None, :, None].expand(1, -1, rows.shape[2]))[0]


def _mixed(*logs: Tensor) -> Tensor:
    return torch.stack(logs).logsumexp(0) - math.log(len(logs))
