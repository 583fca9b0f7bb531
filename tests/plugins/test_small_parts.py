"""Parts of the baselines that the runs against reference code leave out."""

import pytest
import torch
import torch.nn.functional as F

import cil_lightning
from cil_lightning.plugins.drift.adagauss import anti_collapse
from tests.support import losses, results

TINY = "+backbone._target_=tests.plugins.tiny.convolutional"


def test_a_new_row_starts_along_its_mean_unit_feature_at_the_old_rows_length(run):
    task = run.learner("method=lucir", tasks=2).task
    rows, images = task.network.head.weight.detach(), task.new_images
    for label in (3, 4):
        mean = sum(row / row.norm() for row in task.features(images[images.labels == label]))
        torch.testing.assert_close(rows[label], F.normalize(mean, dim=0) * rows[:3].norm(dim=1).mean())


def test_side_branches_change_only_the_centres_of_later_kernels_and_count_only_those(run):
    first, last = (run("method=ssre", TINY, f"split.max_tasks={tasks}") for tasks in (1, 2))
    before, after = (cil_lightning.load(one, trust_code=True).network.backbones.state_dict() for one in (first, last))
    assert [key for key in before if not before[key].equal(after[key])] == ["0.3.weight"]
    assert (before["0.3.weight"] != after["0.3.weight"]).any(0).any(0).nonzero().tolist() == [[1, 1]]
    assert results(last)["trainable_parameters"][1] == 2 * 4 + 5 * (4 + 1)


def test_the_head_warms_up_alone_and_the_rates_are_those_of_one_stage(run, scripted):
    seen = []

    def after_step(plugin, step):
        seen.append([one.clone() for one in (step.network.backbones[0][0].weight, step.network.head.weight)])

    warm = ("method=finetune", TINY, "+method.plugins.head_warmup={share:0.25}", "train.epochs=8", "train.drops=[35]")
    plan = run.learner(*warm).task.plan
    rates = [stage.schedule.rate(epoch) for stage in plan.stages for epoch in range(stage.schedule.epochs)]
    assert rates == pytest.approx([1e-3] * 4 + [1e-4] * 4)
    run(*warm, scripted(after_step=after_step), "train.batch_size=64", "split.max_tasks=1")
    moved = [[not one.equal(start) for one, start in zip(now, seen[0], strict=True)] for now in seen[1:3]]
    assert moved == [[False, True], [True, True]]


def test_semantic_augmentation_means_the_same_at_any_temperature(run):
    def term(temperature):
        learner = run.learner("method=il2a", TINY, f"head.temperature={temperature}", tasks=2)
        learner.network.head.weight.data *= temperature
        learner.plugins["semantic_augmentation"].gaussians.covariances += torch.eye(4)
        learner.reseed()
        return losses(learner, learner.task.new_images)["prototype"]

    torch.testing.assert_close(term(0.1), term(1))


def test_anti_collapse_takes_what_each_feature_adds_to_those_before_it():
    # The Cholesky factor's rows are (2, 0) and (1, 0.5).
    assert float(anti_collapse(torch.tensor([[4, 2], [2, 1.25]]).double())) == pytest.approx(-0.75)
    rows = torch.randn(3, 8, generator=torch.Generator().manual_seed(0)).double().requires_grad_(True)
    anti_collapse(rows.T.cov()).backward()
    assert rows.grad.isfinite().all()


@pytest.mark.parametrize(("increment", "told"), [(2, True), (3, False)])
def test_a_run_says_that_a_lone_new_class_has_no_cross_entropy(run, capsys, increment, told):
    learner = run.learner(
        "method=finetune", "+method.plugins.new_classes_only={}", f"split.increment={increment}", tasks=2 + told
    )
    assert ("no cross-entropy" in capsys.readouterr().err) == told
    assert (sum(losses(learner, learner.task.new_images).values()).item() == 0) == told
