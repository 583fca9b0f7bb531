import json
from pathlib import Path

import pytest
import torch
from torch import nn

from cil_lightning import Batch, Step
from cil_lightning.plugins.feature_replay.prototype_augmentation import noisy_prototypes
from tests.support import losses

REFERENCE = json.loads(Path(__file__).with_name("fcs_step.json").read_text())


def batch_of(classes, images=None):
    classes = torch.tensor(classes)
    images = torch.rand(len(classes), 3, 8, 8) if images is None else images
    return Batch(
        images, classes, classes, torch.ones(len(classes)), torch.zeros(len(classes), 8, 8, 3).byte(), None, {}
    )


@pytest.mark.parametrize("padding", [0, 2])
def test_loss_terms_equal_the_authors(run, monkeypatch, padding):
    given = {key: torch.tensor(value) for key, value in REFERENCE.items() if isinstance(value, list)}
    learner = run.learner("method=fcs", "split.base=2", "split.increment=3", tasks=2)
    task, network, transport = learner.task, learner.network, learner.plugins["calibration"].transport
    for layer, name in ((network.head, "head"), (transport, "calibration")):
        layer.weight, layer.bias = nn.Parameter(given[f"{name}_weight"]), nn.Parameter(given[f"{name}_bias"])
    task.prototypes.means, task.prototypes.radius = given["prototypes"], torch.tensor(REFERENCE["radius"])
    monkeypatch.setattr(network, "features", lambda _: given["key_features"])

    def padded(rows):
        return torch.cat([rows, rows[:padding] + 1])

    labels, weights = padded(given["row_labels"]), torch.tensor([1.0] * 14 + [0.0] * padding)
    step = Step(task, task.plan, Batch(None, labels, None, weights, batch_of([2, 4, 2]).pixels, None, {}))
    step.features, step.teacher_features = padded(given["features"]), padded(given["teacher_features"])
    with monkeypatch.context() as patch:
        patch.setattr(torch, "randint", lambda *_, **__: given["drawn_classes"])
        patch.setattr(torch, "randn_like", lambda _: given["drawn_noise"])
        assert step.once(noisy_prototypes)[1].tolist() == [4, 0, 4]
    terms = {name: value for plugin in learner.plugins.values() for name, value in plugin.loss(step).items()}
    weights = {"feature_distillation": 10, "prototype": 10, "calibration": 1, "contrast": 0.1}
    found = {name: terms[name].item() / weight for name, weight in weights.items()}
    task.old_classes = 0
    found["contrast_without_prototypes"] = learner.plugins["contrast"].loss(step)["contrast"].item() / 0.1
    assert found | {"cross_entropy": step.cross_entropy().item()} == pytest.approx(REFERENCE["expected"], abs=2e-5)


@pytest.mark.parametrize("order", [("rotations", "mixed_pairs"), ("mixed_pairs", "rotations")])
def test_row_labels_and_blends(run, order):
    learner = run.learner("method=fcs", "split.base=2", "split.increment=3", tasks=2)
    classes = [2, 4, 3, 0] * 8
    # Each image shows its class as a level, so a blend shows what it was made of.
    batch = batch_of(classes, torch.tensor([10.0**label for label in classes]).view(-1, 1, 1, 1).expand(-1, 3, 8, 8))
    for name in order:
        batch = learner.plugins[name].transform(learner.task, batch)
    assert batch.labels[:12].tolist() == [8, 9, 10, 11, 16, 17, 18, 19, 12, 13, 14, 15]
    assert len(batch.labels) == 256
    kept = batch.weights[128:] == 1
    pairs = {20: (1e2, 1e3), 21: (1e2, 1e4), 22: (1e3, 1e4)}
    assert set(batch.labels[128:][kept].tolist()) == set(pairs)
    for label, level in zip(batch.labels[128:][kept].tolist(), batch.images[128:, 0, 0, 0][kept], strict=True):
        low, high = pairs[label]
        assert 0.399 < (level - low) / (high - low) < 0.601


def test_keys_leave_the_running_statistics_alone(run):
    learner = run.learner("method=fcs").train()
    images = learner.task.new_images[:4]
    losses(learner, images)
    assert learner.network.backbones[0][2].num_batches_tracked == 1


@pytest.mark.parametrize(("method", "classes"), [("pass", 3), ("fcs", 5)])
def test_prototypes_and_radius(run, method, classes):
    learner = run.learner(f"method={method}", tasks=2)
    task, old = learner.task, learner.prototypes.means.clone()
    if method == "fcs":
        nn.init.constant_(learner.plugins["calibration"].transport.bias, 2)
    groups = [
        task.features(images[images.rows_of(label)]) for images in task._images for label in images.labels.unique()
    ]
    learner.end_task()
    torch.testing.assert_close(task.prototypes.means[:3], old + 2 * (method == "fcs"))
    torch.testing.assert_close(task.prototypes.means[4], groups[4].mean(0))
    radius = (sum(group.T.cov().trace() for group in groups[:classes]) / classes / 1024).sqrt()
    torch.testing.assert_close(task.prototypes.radius, radius)
