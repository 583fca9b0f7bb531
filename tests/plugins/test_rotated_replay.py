"""The parts of our online method, against naive loops."""

from unittest import mock

import pytest
import torch
import torch.nn.functional as F

import cil_lightning
from cil_lightning import Batch, Step
from tests.support import inputs_of, refusal, results

METHOD = ("method=rotated_replay", "backbone=resnet18_online", "backbone.widths=[4,6,8]", "adapt=false")
UNAUGMENTED = ("dataset.augment.pad=0", "dataset.augment.flip=false", "dataset.augment.brightness=0")
LOGITS = torch.arange(18.0).sin().view(6, 3)


def offer(learner, images):
    learner.task.reservoir.offer(Batch.of(inputs_of(images), images.pixels(), {}))


def test_a_step_turns_each_row_and_trains_both_heads_on_logits_adjusted_for_its_classes(run):
    old = run.learner(*METHOD).task.new_images
    learner = run.learner(*METHOD, *UNAUGMENTED, "method.plugins.reservoir_replay.images=6", tasks=2)
    new = learner.task.new_images[::5]
    offer(learner, old)
    step, terms = learner.losses(learner.task.plan, inputs_of(new))

    batch, classes, expected = step.batch, step.batch.classes.tolist(), []
    assert classes[:-6] == new.labels.tolist() * 3 and max(classes[-6:]) < new.labels.min()
    shift = torch.tensor([classes.count(one // 4) for one in range(4 * learner.classes)]).log()
    (early,) = step.maps.values()
    heads = [(step.features, learner.network.head.weight), (early.mean((2, 3)), learner.plugins["stage_head"].rows)]
    assert early.shape[1] == 6 and len((batch.labels % 4).unique()) > 1
    for row, label in enumerate(batch.labels.tolist()):
        if row < 3 * len(new):
            assert batch.images[row].equal(step.drawn.images[row % len(new)].rot90(label % 4, (1, 2)))
        logits = [16 * F.cosine_similarity(rows.flatten(0, -2), values[row, None]) for values, rows in heads]
        last, earlier = (-(one + shift).log_softmax(0)[label] for one in logits)
        expected.append(last + earlier / 2)
    torch.testing.assert_close(terms, {"cross_entropy": torch.stack(expected).mean()})


def adjusted_losses(run, *overrides):
    """Those of two steps with fixed logits. Each also has a row that only pads it."""
    learner = run.learner("method=finetune", *overrides)
    for labels in ([0, 0, 0, 1, 2, 0], [1, 2, 2, 2, 2, 0]):
        inputs = inputs_of(learner.task.new_images[:6])
        inputs = inputs._replace(labels=torch.tensor(labels), weights=torch.tensor([1.0] * 5 + [0]))
        step = Step(learner.task, learner.task.plan, Batch.of(inputs, inputs.pixels))
        step.outputs = LOGITS
        learner.plugins["logit_adjustment"].loss(step)
        yield float(step.cross_entropy())


def test_the_adjusted_loss_is_that_of_its_authors_code(run):
    # K1nght/online_CL_logit_adjusted_softmax 5629441, models/er_las.py, with its default settings
    found = adjusted_losses(run, "+method.plugins.logit_adjustment={}")
    assert list(found) == pytest.approx([1.065534, 0.512125], abs=1e-5)


def test_at_a_lower_rate_earlier_steps_count_too(run):
    _, second = adjusted_losses(run, "+method.plugins.logit_adjustment={rate:0.25}")
    shift = (0.75 * torch.tensor([3, 1, 1]) + torch.tensor([0, 1, 4])).log()
    assert second == pytest.approx(float(F.cross_entropy(LOGITS[:5] + shift, torch.tensor([1, 2, 2, 2, 2]))))


def test_the_turned_head_averages_each_turns_own_outputs(run):
    learner = run.learner(*METHOD)
    classifier, network = learner.classifiers["turned_head"], learner.network
    classifier.fit(learner.task)
    features = torch.randn(classifier.turns, 5, 8, generator=torch.Generator().manual_seed(0))
    for label, found in enumerate(classifier.score(features, network).T):
        cosines = [F.cosine_similarity(features[turn], network.head.weight[4 * label + turn]) for turn in range(4)]
        torch.testing.assert_close(found, 16 * sum(cosines) / 4)


def test_without_learned_turns_it_is_the_head(run):
    scores = results(run(*METHOD, "method.without=[random_turns]"))["classifiers"]
    assert scores["turned_head"]["accuracy_matrix"] == scores["head"]["accuracy_matrix"]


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


@pytest.mark.parametrize(
    "replay",
    ["reservoir_replay={apart:true}", "interfered_replay={}", "taskwise_projection={}", "averaged_projection={}"],
)
def test_exemplars_with_a_pass_of_their_own_are_turned_too(run, replay):
    parts = ("method=finetune", "+method.plugins.random_turns={}", f"+method.plugins.{replay}", *UNAUGMENTED)
    passes, begin = [], Step.__init__

    def watched(step, task, stage, batch, drawn=None):
        passes.extend([batch] * (drawn is None))
        begin(step, task, stage, batch, drawn)

    with mock.patch.object(Step, "__init__", watched):
        run(*parts, "train.epochs=1", "speed.capture=false")
    assert torch.cat([batch.labels % 4 for batch in passes]).unique().tolist() == [0, 1, 2, 3]
    for batch in passes:
        for image, pixels, label in zip(batch.images, batch.pixels, batch.labels.tolist(), strict=True):
            torch.testing.assert_close(image, (pixels.permute(2, 0, 1) / 255).rot90(label % 4, (1, 2)))


def test_the_order_of_its_plugins_changes_nothing(run):
    names = ("repeated_views", "reservoir_replay", "random_turns", "logit_adjustment", "stage_head")
    first, second = (
        cil_lightning.load(run("method=finetune", *METHOD[1:], *added)).network.state_dict()
        for added in ([f"+method.plugins.{name}={{}}" for name in order] for order in (names, names[::-1]))
    )
    torch.testing.assert_close(first, second)


def test_the_stage_head_follows_a_head_that_drops_its_turns(run):
    parts = ("method=finetune", *METHOD[1:], "+method.plugins.stage_head={}", "+method.plugins.first_rotations={}")
    learner = run.learner(*parts, tasks=2)
    _, terms = learner.losses(learner.task.plan, inputs_of(learner.task.new_images))
    terms["cross_entropy"].backward()
    assert learner.plugins["stage_head"].rows.grad.any(2).tolist() == [[True, False, False, False]] * 5


def test_dark_replay_stores_the_logits_of_the_first_of_repeated_views(run):
    learner = run.learner("method=dark_er", "+method.plugins.repeated_views={}")
    step, _ = learner.losses(learner.task.plan, inputs_of(learner.task.new_images[:4]))
    learner.plugins["dark_replay"].after_step(step)
    assert len(step.outputs) == 8 and learner.reservoir.values.logits[:4].equal(step.outputs[:4])


def test_the_stage_head_has_no_outputs_for_classes_to_come(run):
    parts = ("method=finetune", *METHOD[1:], "+method.plugins.stage_head={}", "+method.plugins.spare_outputs={}")
    learner = run.learner(*parts, "+method.plugins.logit_adjustment={}")
    step, terms = learner.losses(learner.task.plan, inputs_of(learner.task.new_images))
    (early,), labels = step.maps.values(), step.batch.labels
    own = 16 * F.cosine_similarity(early.mean((2, 3))[:, None], learner.plugins["stage_head"].rows[:, 0], 2)
    shift = labels.bincount().log()
    expected = F.cross_entropy(step.outputs + F.pad(shift, (0, 3)), labels) + F.cross_entropy(own + shift, labels) / 2
    torch.testing.assert_close(terms["cross_entropy"], expected)
