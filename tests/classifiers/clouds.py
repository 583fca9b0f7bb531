"""Made-up features, and classifiers fitted to them without a run."""

from types import SimpleNamespace

import numpy as np
import torch

from cil_lightning import ClassStatistics
from cil_lightning.ops.process_group import ProcessGroup


def fitted(classifier, *tasks, teacher=None, pretrained=False):
    """Each task is a list of classes, and each class a turns×n×d array. `teacher` maps features to earlier ones."""
    old = 0
    for classes in tasks:
        features = torch.tensor(np.concatenate(classes, axis=1), dtype=torch.float32)
        labels = torch.tensor(np.repeat(old + np.arange(len(classes)), [one.shape[1] for one in classes]))
        network = SimpleNamespace(width=features.shape[2], pretrained=pretrained)
        task = SimpleNamespace(old_classes=old, classes=old + len(classes), device=torch.device("cpu"), traits=())
        vars(task).update(new_classes=len(classes), move=lambda embed=None: None)
        vars(task).update(network=network, new_images=labels, teacher=teacher, features_changed=teacher is not None)

        def feature_shard(images, turn=0, network=None, features=features):
            return network(features[turn]) if network else features[turn]

        def statistics(images=None, embed=None, rows=None, labels=labels):
            rows = feature_shard(images) if rows is None else rows
            return ClassStatistics(rows, labels, labels.unique().tolist(), ProcessGroup(), embed)

        task.feature_shard, task.statistics = feature_shard, statistics
        classifier.fit(task)
        old = task.classes
    return lambda points: classifier.score(torch.tensor(points, dtype=torch.float32), None).numpy()


def clouds(counts, width=5, turns=1, seed=0):
    random = np.random.default_rng(seed)
    return [
        np.abs(random.normal(random.uniform(1, 4, width), random.uniform(0.1, 1, width), (turns, n, width)))
        for n in counts
    ]


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)
