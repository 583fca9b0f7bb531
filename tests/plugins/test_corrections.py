import math

import pytest
import torch
import torch.nn.functional as F
from scipy.optimize import minimize

from cil_lightning import Batch, Step
from cil_lightning.plugins.feature_replay.feature_translation import translate
from tests.support import losses, probe

LOGITS = torch.tensor([[1.0, 2, 3, 4, 5]])
# In the second task the memory holds 6 images of each of 3 old classes, beside 7 and 11 of the new ones.
COUNTS = [6, 6, 6, 7, 11]


def test_post_scaling_adds_the_log_ratio_of_priors(run):
    learner = run.learner("method=post_scaling", tasks=2)
    learner.end_task()
    expected = [logit + math.log((1 / 5) / (count / 36)) for logit, count in zip(range(1, 6), COUNTS, strict=True)]
    assert learner.network.correction(LOGITS)[0].tolist() == pytest.approx(expected)
    learner.begin_task([3, 2, 1])
    assert learner.task.teacher.correction(LOGITS)[0].tolist() == pytest.approx(expected)
    assert learner.network.correction(torch.ones(1, 6)).tolist() == [[1] * 6]


@pytest.mark.parametrize(
    ("bias", "in_place", "new_logits"),
    [(True, True, [13.5, 11.5]), (True, False, [8.5, 6.5]), (False, True, [3.5, 1.5])],
)
def test_weight_aligning(run, bias, in_place, new_logits):
    learner = run.learner(
        "method=wa", f"head.bias={bias}", f"method.plugins.weight_aligning.in_place={in_place}", tasks=2
    )
    network = learner.network
    with torch.no_grad():
        network.head.weight.zero_()[:, :2] = torch.tensor([[1, 0], [0, 2], [3, 0], [3, 4], [0, 3]])
        if bias:
            network.head.bias.fill_(10)
    learner.end_task()
    found = network.correction(network.class_logits(torch.ones(1, 1024)))[0]
    # γ = mean(1, 2, 3) / mean(5, 3) = 1/2
    assert found.tolist() == [1 + 10 * bias, 2 + 10 * bias, 3 + 10 * bias, *new_logits]
    assert network.head.weight[3, :2].tolist() == [3, 4]
    learner.begin_task([3, 2, 1])
    assert network.head.weight[3, :2].tolist() == ([1.5, 2] if in_place else [3, 4])


def test_bias_correction_reaches_scipys_optimum_on_images_it_never_trained_on(run):
    options = ("dataset.augment.pad=0", "dataset.augment.flip=false", "method.plugins.bias_correction.held_out=0.5")
    longer = ("train.epochs=300", "train.batch_size=64", "method.plugins.bias_correction.lr=0.05")
    learner = run.learner("method=bic", *options, *longer, tasks=2)
    plan = learner.task.plan
    assert (plan.held_out.counts(5).tolist(), plan.images.counts(5).tolist()) == ([3] * 5, [3, 3, 3, 4, 8])
    assert len((plan.held_out + plan.images).pixels().unique(dim=0)) == 36
    with torch.no_grad():
        learner.network.head.weight.mul_(5)
        logits = learner.network.class_logits(learner.task.features(plan.held_out)).double()

    def objective(pair):
        corrected = torch.cat([logits[:, :3], pair[0] * logits[:, 3:] + pair[1]], dim=1)
        return F.cross_entropy(corrected, plan.held_out.labels).item() + 0.1 * pair[1] ** 2 / 2

    alpha, beta = minimize(objective, [1, 0]).x
    learner.end_task()
    assert learner.network.correction(LOGITS)[0].tolist() == pytest.approx(
        [1, 2, 3, 4 * alpha + beta, 5 * alpha + beta], abs=0.02
    )


def test_il2m_rescues_old_classes_only_where_a_new_one_wins(run, monkeypatch):
    learner = run.learner("method=il2m", tasks=2)
    plugin, task = learner.plugins["il2m"], learner.task
    plugin.first_logits, plugin.first_confidence = torch.tensor([6.0, 6, 6]), torch.tensor([4.0, 4, 4])
    table = torch.diag(torch.tensor([3.0, -1, 0.01, 8, 8]))
    monkeypatch.setattr(task, "features", lambda images: table[images.labels])
    monkeypatch.setattr(task.network, "class_logits", lambda features: features)
    plugin.end_task(task)
    found = task.network.correction(torch.cat([LOGITS, LOGITS.flip(1)]))
    # (6/3)·(8/4) = 4; a negative mean leaves its class alone; a tiny one is bounded at 10.
    assert found.tolist() == [[4, 2, 30, 4, 5], [5, 4, 3, 2, 1]]


@pytest.mark.parametrize(
    ("overrides", "ce_weights", "kd_weight"),
    [
        (["method=post_scaling"], [1, 1], 1),
        (["method=wa", "method.plugins.distillation.adaptive=true"], [2 / 5, 2 / 5], 3 / 5),
        (["method=reweighting"], [36 / (5 * 6), 36 / (5 * 11)], 1),
    ],
)
def test_loss_weights(run, overrides, ce_weights, kd_weight):
    learner, labels = run.learner(*overrides, tasks=2), torch.tensor([0, 4])
    step = Step(learner.task, learner.task.plan, Batch(None, labels, labels, torch.ones(2), None, None, {}))
    step.outputs, step.teacher_logits = torch.zeros(2, 5), torch.randn(2, 3)
    terms = {name: value for plugin in learner.plugins.values() for name, value in plugin.loss(step).items()}
    assert step.cross_entropy().item() == pytest.approx(math.log(5) * sum(ce_weights) / 2)
    assert terms["distillation"].item() == pytest.approx(math.log(3) * kd_weight)


@pytest.mark.parametrize(
    ("method", "stages"),
    [
        ("finetune", [[0, 0, 0, 7, 11]]),
        ("fcs", [[0, 0, 0, 7, 11]]),
        ("joint", [[12, 9, 14, 7, 11]]),
        ("replay", [COUNTS]),
        ("eeil", [COUNTS, [6] * 5]),
        ("gdumb", [[3] * 5]),
        ("fecam", []),
        *((method, [[11] * 5]) for method in ("oversampling", "smote")),
        *((method, [[6] * 5]) for method in ("undersampling", "kmeans", "kmedoids", "nearmiss")),
    ],
)
def test_what_the_second_task_trains_on(run, method, stages):
    plan = run.learner(f"method={method}", tasks=2).task.plan
    assert [stage.images.counts(5).tolist() for stage in plan.stages] == stages


@pytest.mark.parametrize("selection", ["random", "herding"])
def test_the_memory_keeps_a_prefix_and_only_real_images(run, selection):
    learner = run.learner("method=smote", f"memory.selection={selection}", tasks=2)
    before = learner.memory.images
    learner.end_task()
    after = learner.memory.images
    assert after.counts(5).tolist() == [3] * 5
    assert torch.equal(after[after.rows_of(1)].pixels(), before[before.rows_of(1)].pixels()[:3])
    real = {image.numpy().tobytes() for images in learner.task._images for image in images.pixels()}
    assert {image.numpy().tobytes() for image in after.pixels()} < real


def test_der_trains_only_its_newest_backbone(run):
    learner = run.learner("method=der", probe("Stop"), tasks=2).train()  # The probe keeps the teacher.
    (old, new), images = learner.network.backbones, learner.task.plan.images[:4]
    sum(losses(learner, images).values()).backward()
    assert (old.training, old[0].weight.grad, new.training) == (False, None, True)
    assert new[0].weight.grad.any() and torch.equal(old[0].weight, new[0].weight)
    assert torch.equal(learner.network.head.weight[:3, :1024], learner.task.teacher.head.weight)
    assert learner.plugins["expansion"].auxiliary.weight.grad.shape == (3, 1024)


def test_fetril_borrows_from_the_nearest_new_class():
    means = torch.tensor([[0.0, 9], [1, 0], [0, 1]])
    features, labels = translate(torch.tensor([[1.0, 0], [1, 1], [-1, 1]]), torch.tensor([1, 2, 2]), means, old=1)
    assert (features[3:].tolist(), labels[3:].tolist()) == ([[1, 9], [-1, 9]], [0, 0])
