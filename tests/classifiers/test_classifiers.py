import numpy as np
import pytest
import torch
from scipy.stats import multivariate_normal

from cil_lightning.classifiers.fecam import Fecam
from cil_lightning.classifiers.gaussian import Gaussian
from cil_lightning.classifiers.nearest_mean import NearestMean
from tests.classifiers.clouds import clouds, fitted, unit


@pytest.mark.parametrize("prior", [0, 10])
def test_gaussian_scores_equal_scipy_at_full_rank(prior):
    classes, points = clouds([30, 20, 8], turns=2), clouds([6], turns=2, seed=1)[0]
    classifier = Gaussian(rank=5, rotations=2, class_weight=0.7, ridge=0.2, prior_images=prior)
    scores = fitted(classifier, classes[:2], classes[2:])(points)
    embedded = [unit(np.sqrt(one)) for one in classes]
    own = np.array([[np.cov(rows.T) for rows in one] for one in embedded])
    shared = own[:2].mean((0, 1))
    shared += 0.2 * shared.diagonal().mean() * np.eye(5)
    trust = [(count - 1) / (count - 1 + prior) for count in (30, 20, 8)]
    blends = [trust[0] * own[0] + (1 - trust[0]) * own[1], trust[1] * own[1] + (1 - trust[1]) * own[0]]
    blends.append(trust[2] * own[2] + (1 - trust[2]) * (blends[0] + blends[1]) / 2)
    expected = np.zeros((6, 3))
    for label, turn in np.ndindex(3, 2):
        widening = 1 + 1 / embedded[label].shape[1]
        density = multivariate_normal(embedded[label][turn].mean(0), widening * (shared + 0.7 * blends[label][turn]))
        # The score leaves the widening out of the determinant, and drops what all classes share.
        expected[:, label] += density.logpdf(unit(np.sqrt(points[turn]))) + 5 / 2 * np.log(widening)
    np.testing.assert_allclose(scores - scores[:, :1], expected - expected[:, :1], rtol=1e-3, atol=1e-2)


@pytest.mark.parametrize(("pretrained", "ridge"), [(False, 0.2), (True, 1.0)])
def test_gaussian_ridge_follows_the_origin_of_the_weights(pretrained, ridge):
    classes, points = clouds([30, 20]), clouds([6], seed=1)[0]
    automatic = fitted(Gaussian(), classes, pretrained=pretrained)(points)
    np.testing.assert_array_equal(automatic, fitted(Gaussian(ridge=ridge), classes)(points))
    assert not np.allclose(automatic, fitted(Gaussian(), classes, pretrained=not pretrained)(points))


def test_gaussian_does_not_depend_on_the_number_or_order_of_later_tasks():
    classes, points = clouds([30, 20, 25, 9, 3, 14], width=12), clouds([9], width=12, seed=1)[0]
    at_once = fitted(Gaussian(rank=3, lenders=2), classes[:3], classes[3:])(points)
    one_by_one = fitted(Gaussian(rank=3, lenders=2), classes[:3], *([classes[index]] for index in (5, 3, 4)))(points)
    np.testing.assert_allclose(one_by_one[:, [0, 1, 2, 4, 5, 3]], at_once, rtol=1e-5)


@pytest.mark.parametrize("build", [Gaussian, lambda: Gaussian(rank=0), Fecam, NearestMean])
@pytest.mark.parametrize("counts", [[1, 1, 1], [9, 1, 4], [1, 9, 4]])
def test_one_image_classes_and_constant_features(build, counts):
    classes = [np.repeat(np.eye(6)[None, [label]], count, axis=1) for label, count in enumerate(counts)]
    scores = fitted(build(), classes[:1], classes[1:])(np.concatenate([np.eye(6)[:3], np.zeros((1, 6))])[None])
    assert np.isfinite(scores).all() and scores[:3].argmax(1).tolist() == [0, 1, 2]


def test_gaussian_with_2048_signed_features():
    classes = [one - 2.5 for one in clouds([12, 2], width=2048)]
    assert fitted(Gaussian(), classes)(np.concatenate(classes, axis=1)).argmax(1).tolist() == [0] * 12 + [1] * 2


def test_gaussian_statistics_follow_a_backbone_that_moves():
    classes, moved = clouds([200] * 12, width=4), [1, 2, 3, 0]
    later = [one[..., moved] for one in classes[3:]]
    points, truth = np.concatenate(classes[:3], axis=1)[..., moved], np.repeat([0, 1, 2], 200)
    following = fitted(Gaussian(), classes[:3], later, teacher=lambda features: features[:, [3, 0, 1, 2]])
    staying = fitted(Gaussian(), classes[:3], later)
    assert (following(points)[:, :3].argmax(1) == truth).mean() > 0.85
    assert (staying(points)[:, :3].argmax(1) == truth).mean() < 0.5


def test_fecam_equals_its_equations():
    classes, points = clouds([30, 4]), clouds([6], seed=1)[0]
    expected = []
    for (rows,) in classes:
        covariance, off = np.cov(np.sqrt(rows).T), ~np.eye(5, dtype=bool)
        for _ in range(2):
            covariance = covariance + np.where(off, covariance[off].mean(), covariance.diagonal().mean())
        inverse = np.linalg.inv(covariance / np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal())))
        expected.append(
            [offset @ inverse @ offset for offset in unit(np.sqrt(points[0])) - unit(np.sqrt(rows.mean(0)))]
        )
    np.testing.assert_allclose(-fitted(Fecam(), classes)(points).T / 2.5, expected, rtol=1e-3)


def test_nearest_mean_uses_the_exemplars_alone(run):
    learner = run.learner("method=icarl", tasks=2)
    learner.end_task()
    memory = learner.memory.images
    features, points = unit(learner.task.features(memory).numpy()), np.random.default_rng(0).normal(size=(50, 1024))
    means = unit(np.array([features[memory.labels == label].mean(0) for label in range(5)]))
    scores = learner.classifiers["nearest_mean"](torch.tensor(points).float(), None)
    assert scores.argmax(1).tolist() == np.linalg.norm(unit(points)[:, None] - means, axis=2).argmin(1).tolist()


@pytest.mark.parametrize(
    ("build", "tolerance"), [(NearestMean, 1e-5), (lambda: Gaussian(rank=5, prior_images=0), 0.02), (Fecam, 0.1)]
)
def test_a_class_that_comes_in_two_tasks_scores_as_if_it_had_come_whole(build, tolerance):
    classes, points = clouds([200, 200, 400]), clouds([20], seed=1)[0]
    early, late = classes[2][:, :100], classes[2][:, 100:]
    whole = fitted(build(), classes[:2], [classes[2]])(points)
    np.testing.assert_allclose(fitted(build(), classes[:2], [early], {2: late})(points), whole, rtol=tolerance)
    unlike = fitted(build(), classes[:2], [early], {2: classes[0]})(points)
    assert not np.allclose(unlike, whole, rtol=tolerance)
