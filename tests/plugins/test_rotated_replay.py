"""The parts of our online method, against naive loops."""

import pytest
import torch
import torch.nn.functional as F

from cil_lightning.data.batch import Batch
from tests.support import inputs_of, refusal

METHOD = ("method=rotated_replay", "backbone=resnet18_online", "backbone.widths=[4,6,8]", "adapt=false")
UNAUGMENTED = ("dataset.augment.pad=0", "dataset.augment.flip=false", "dataset.augment.brightness=0")


def offer(learner, images):
    learner.task.reservoir.offer(Batch.of(inputs_of(images), images.pixels(), {}))


def test_a_step_turns_each_row_and_trains_both_heads_with_new_images_among_the_recent_classes(run):
    old = run.learner(*METHOD).task.new_images
    learner = run.learner(*METHOD, *UNAUGMENTED, "method.plugins.reservoir_replay.images=6", tasks=2)
    new = learner.task.new_images[::5]
    offer(learner, old)
    step, terms = learner.losses(learner.task.plan, inputs_of(new))

    batch, recent, expected = step.batch, new.labels.unique().tolist(), []
    assert batch.classes.tolist()[:-6] == new.labels.tolist() * 2 and batch.classes[-6:].max() < min(recent)
    (early,) = step.maps.values()
    heads = [(step.features, learner.network.head.weight), (early.mean((2, 3)), learner.plugins["stage_head"].rows)]
    assert early.shape[1] == 6 and len((batch.labels % 4).unique()) > 1
    for row, label in enumerate(batch.labels.tolist()):
        is_new = row < 2 * len(new)
        if is_new:
            assert batch.images[row].equal(step.drawn.images[row % len(new)].rot90(label % 4, (1, 2)))
        rivals = [one for one in range(4 * learner.classes) if one // 4 in recent or not is_new]
        logits = [16 * F.cosine_similarity(rows.flatten(0, -2), values[row, None]) for values, rows in heads]
        last, earlier = (one[rivals].logsumexp(0) - one[label] for one in logits)
        expected.append(last + earlier / 2)
    torch.testing.assert_close(terms, {"cross_entropy": torch.stack(expected).mean()})


def test_the_stage_head_keeps_its_old_rows_as_it_grows(run):
    first, second = (run.learner(*METHOD, tasks=tasks).plugins["stage_head"].rows for tasks in (1, 2))
    assert (first.shape, second.shape) == ((3, 4, 6), (5, 4, 6)) and second[:3].equal(first)


def test_a_backbone_without_maps_is_refused(run):
    assert "method.without=[stage_head]" in refusal(run, "method=rotated_replay", "backbone=mlp")


def test_the_average_is_a_plain_mean_at_first_and_then_moves_at_its_rate(run):
    learner = run.learner(*METHOD, "method.plugins.weight_average.rate=0.25")
    backbone, average = learner.network.backbones[0], learner.network.extensions["average"]
    images, bias = torch.rand(2, 3, 8, 8), backbone[1].bias
    for value in (1, 2, 3, 6, 7):
        bias.data.fill_(value)
        with torch.no_grad():
            average.follow(backbone, 0.25)
    averaged = average(backbone, images)
    assert bias.tolist() == [7] * 4
    bias.data.fill_(0.75 * 3 + 0.25 * 7)
    torch.testing.assert_close(averaged, backbone(images))


def test_the_classifier_adds_each_turns_log_likelihood_under_a_shared_covariance(run):
    learner = run.learner(*METHOD)
    task, classifier = learner.task, learner.classifiers["shared_gaussian"]
    offer(learner, task.new_images)
    images = task.exemplars
    with torch.no_grad():
        classifier.fit(task)
    features, expected = torch.stack([task.feature_shard(images, turn) for turn in range(4)]), 0
    for rows in F.normalize(features.double(), dim=2):
        means = torch.stack([rows[images.labels == label].mean(0) for label in range(task.classes)])
        shared = (offsets := rows - means[images.labels]).T @ offsets / (len(rows) - len(means))
        shared += max(0.2 * shared.diagonal().mean(), 1e-4 / 8) * torch.eye(8)
        expected += torch.distributions.MultivariateNormal(means, shared).log_prob(rows[:, None])
    scores = classifier.score(features, learner.network).log_softmax(1)
    assert scores.flatten().tolist() == pytest.approx(expected.log_softmax(1).flatten().tolist(), rel=1e-3, abs=0.05)
