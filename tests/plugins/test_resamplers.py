import numpy as np
import pytest
from imblearn.combine import SMOTEENN, SMOTETomek
from imblearn.over_sampling import ADASYN, SMOTE, RandomOverSampler
from imblearn.under_sampling import NearMiss

from cil_lightning.plugins.rebalancing import resamplers
from tests.support import refusal, settings_of

MINORITY = "++method.plugins.resampling.strategy=minority"


def clouds(counts, spread=1.0):
    labels = np.repeat(np.arange(len(counts)), counts)
    np.random.seed(0)
    return (np.random.normal(0, spread, (len(labels), 3)) + labels[:, None]).astype("f4"), labels


@pytest.mark.parametrize("counts", [[1, 2, 20], [1, 1, 2], [6, 6, 20, 19], [4, 4]])
@pytest.mark.parametrize("spread", [0.01, 3])
@pytest.mark.parametrize("sampler", ["smote", "adasyn", "kmeans", "smote_tomek", "smote_enn"])
def test_no_class_is_lost_however_small(sampler, counts, spread):
    _, labels = resamplers.synthesise(sampler, *clouds(counts, spread), neighbours=5)
    found = np.bincount(labels, minlength=len(counts))
    assert found.min() >= 1
    if sampler in ("smote", "kmeans"):
        assert set(found) == {max(counts) if sampler == "smote" else min(counts)}
    if sampler == "adasyn":
        assert found.min() >= max(counts) - 6


def test_smote_points_lie_between_two_of_their_class():
    points = np.array([[0, 0], [4, 2], *[[9, 9]] * 8], "f4")
    made, labels = resamplers.synthesise("smote", points, np.array([0, 0] + [1] * 8), 5)
    assert labels[10:].tolist() == [0] * 6
    np.testing.assert_allclose(made[10:, 0], 2 * made[10:, 1], rtol=1e-5)
    assert ((made[10:, 0] > 0) & (made[10:, 0] < 4)).all()


def test_smote_enn_equals_imbalanced_learns_own_for_two_classes():
    points, labels = clouds([10, 40], 0.6)
    np.random.seed(1)
    expected, _ = SMOTEENN().fit_resample(points, labels)
    np.random.seed(1)
    found, _ = resamplers.synthesise("smote_enn", points, labels, 5)
    assert sorted(found.tolist()) == sorted(expected.tolist())


@pytest.mark.parametrize("version", [1, 2, 3])
def test_near_miss_is_imbalanced_learns_with_one_smallest_class(version):
    points, labels = clouds([5, 30, 25])
    reference = NearMiss(version=version)
    reference.fit_resample(points, labels)
    assert sorted(resamplers.near_miss(points, labels, version, 3)) == sorted(reference.sample_indices_)


def test_near_miss_lets_every_tied_class_choose():
    points = np.array([0, 0.1, 10, 10.1, 1, 2, 5, 8, 9], "f4")[:, None]
    kept = resamplers.near_miss(points, np.array([0, 0, 1, 1, 2, 2, 2, 2, 2]), 1, 3)
    assert sorted(points[kept[4:], 0]) == [1, 9]


@pytest.mark.parametrize("counts", [[12, 8, 8, 40], [30, 9, 30], [20, 20]])
@pytest.mark.parametrize(
    ("sampler", "reference"),
    [
        ("oversampling", RandomOverSampler),
        ("smote", SMOTE),
        ("adasyn", ADASYN),
        ("smote_tomek", SMOTETomek),
        ("smote_enn", SMOTEENN),
    ],
)
def test_the_minority_strategy_is_imbalanced_learns(sampler, reference, counts):
    points, labels = clouds(counts, 0.6)
    shuffled = np.random.permutation(len(labels))
    points, labels = points[shuffled], labels[shuffled]
    np.random.seed(1)
    expected = reference(sampling_strategy="minority").fit_resample(points, labels)
    np.random.seed(1)
    if sampler == "oversampling":
        rows = resamplers.draw_rows(labels, more=True, strategy="minority")
        found = points[rows], labels[rows]
    else:
        found = resamplers.synthesise(sampler, points, labels, 5, "minority")
    assert sorted(np.column_stack(found).tolist()) == sorted(np.column_stack(expected).tolist())


@pytest.mark.parametrize("method", ["oversampling", "smote"])
@pytest.mark.parametrize(("overrides", "counts"), [([], [11] * 5), ([MINORITY], [11, 6, 6, 7, 11])])
def test_the_strategy_decides_which_classes_a_task_fills(run, method, overrides, counts):
    assert run.learner(f"method={method}", *overrides, tasks=2).task.plan.images.counts(5).tolist() == counts


@pytest.mark.parametrize("method", ["undersampling", "kmeans", "nearmiss"])
def test_a_sampler_that_fills_no_class_refuses_the_minority_strategy(run, method):
    assert f"{method} only shrinks classes" in refusal(run, f"method={method}", MINORITY)


@pytest.mark.parametrize(
    ("preset", "overrides", "strategy"),
    [
        ("group_imagenet_resnet18_slim", [], "minority"),
        ("group_imagenet_mobilenetv2", [], "minority"),
        ("group_imagenet_mobilenetv2", ["method.plugins.resampling.strategy=all"], "all"),
        ("cifar100_lenet", [], "all"),
    ],
)
def test_adasyn_fills_one_class_where_the_supplement_does(preset, overrides, strategy):
    settings = settings_of(f"experiment=two_cils_{preset}", "method=adasyn", *overrides)
    assert settings.method.plugins["resampling"]["strategy"] == strategy
