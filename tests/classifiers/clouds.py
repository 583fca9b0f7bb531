"""Made-up features, and classifiers fitted to them without a run."""

from types import SimpleNamespace

import numpy as np
import torch

from cil_lightning import ClassStatistics
from cil_lightning.core.task_classes import TaskClasses
from cil_lightning.ops.process_group import ProcessGroup


def fitted(classifier, *tasks, teacher=None, pretrained=False):
    """A task is a list of new classes or a dict by label, of turns×n×d arrays. `teacher` gives earlier features."""
    sizes, counts = [], torch.zeros(99, dtype=torch.long)
    for classes in tasks:
        old = sum(sizes)
        classes = classes if isinstance(classes, dict) else dict(enumerate(classes, old))
        features = torch.tensor(np.concatenate([*classes.values()], axis=1), dtype=torch.float32)
        labels = torch.tensor(np.repeat([*classes], [one.shape[1] for one in classes.values()]))
        network = SimpleNamespace(width=features.shape[2], pretrained=pretrained)
        sizes.append(sum(label >= old for label in classes))
        task = TaskClasses(sizes, [label for label in classes if label < old], torch.device("cpu"))
        task.count_images(counts, labels.bincount())
        counts = counts + labels.bincount(minlength=99)
        vars(task).update(device=torch.device("cpu"), traits=(), move=lambda embed=None: None)
        vars(task).update(network=network, new_images=labels, teacher=teacher, features_changed=teacher is not None)

        def feature_shard(images, turn=0, network=None, features=features):
            return network(features[turn]) if network else features[turn]

        def statistics(images=None, embed=None, rows=None, labels=labels):
            rows = feature_shard(images) if rows is None else rows
            return ClassStatistics(rows, labels, labels.unique().tolist(), ProcessGroup(), embed)

        task.feature_shard, task.statistics = feature_shard, statistics
        classifier.fit(task)
    return lambda points: classifier.score(torch.tensor(points, dtype=torch.float32), None).numpy()


def clouds(counts, width=5, turns=1, seed=0):
    random = np.random.default_rng(seed)
    return [
        np.abs(random.normal(random.uniform(1, 4, width), random.uniform(0.1, 1, width), (turns, n, width)))
        for n in counts
    ]


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)
