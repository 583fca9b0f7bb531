"""The rule of method=frozen."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy.linalg import sqrtm
from sklearn import kernel_ridge
from sklearn.cluster import AgglomerativeClustering

import cil_lightning
from cil_lightning.classifiers.kernel_ridge import SHARPNESS, KernelRidge
from cil_lightning.cli.compose import resolve
from cil_lightning.ops import clustering
from tests.classifiers.clouds import clouds, unit
from tests.support import results, settings_of

POINTS = clouds([9], seed=1)[0][0]


def fitted(*tasks, **options):
    classifier, old = KernelRidge(**options), 0
    for classes in tasks:
        features = torch.tensor(np.concatenate(classes), dtype=torch.float32)
        images = SimpleNamespace(labels=torch.arange(old, old + len(classes)).repeat_interleave(sizes(classes)))
        task = SimpleNamespace(traits=(), new_images=images, old_classes=old, classes=old + len(classes), device="cpu")
        task.features, task.move = lambda images, features=features: features, lambda embed: None
        classifier.fit(task)
        old = task.classes
    return classifier


def sizes(classes):
    return torch.tensor([len(one) for one in classes])


def scores(classifier, points=POINTS):
    return classifier(torch.tensor(points, dtype=torch.float32), None).numpy() / SHARPNESS


def classes_of(counts, seed=0):
    return [one[0] for one in clouds(counts, seed=seed)]


def test_scores_equal_scikit_learns_ward_and_kernel_ridge():
    classes, centres, counts, labels = classes_of([30, 4, 12]), [], [], []
    for label, rows in enumerate(map(unit, classes)):
        clusters = AgglomerativeClustering(min(6, len(rows))).fit_predict(rows)
        for cluster in set(clusters):
            centres.append(rows[clusters == cluster].mean(0))
            counts.append((clusters == cluster).sum())
            labels.append(label)
    means = np.array([unit(rows).mean(0) for rows in classes])
    scatter = sum(n * np.outer(c - means[k], c - means[k]) for c, n, k in zip(centres, counts, labels, strict=True))
    whitener = np.linalg.inv(sqrtm(scatter / scatter.diagonal().mean() + 4 * np.eye(5)))
    centres, points = (unit((rows - means.mean(0)) @ whitener) for rows in (np.array(centres), unit(POINTS)))
    # Between unit vectors, exp(2·(cos − 1)) is exp(−distance²).
    regression = kernel_ridge.KernelRidge(alpha=0.3, kernel="rbf", gamma=1).fit(centres, np.eye(3)[labels], counts)
    boosts = np.array([1 + 40 / 7, 1 + 40 / 5, 1 + 40 / 7])
    found = scores(fitted(classes[:2], classes[2:], per_class=6))
    np.testing.assert_allclose(found, regression.predict(points) * boosts / boosts[0], atol=1e-4)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("total", [100, 18])
def test_neither_the_order_nor_the_tasks_nor_the_order_of_images_matter(seed, total):
    random = np.random.default_rng(seed)
    classes, order = classes_of(random.integers(1, 30, 6), seed), random.permutation(6)
    shuffled, cut = [random.permutation(classes[label]) for label in order], random.integers(1, 5)
    whole = fitted(classes, per_class=8, total=total)
    in_parts = fitted(shuffled[:cut], shuffled[cut:5], shuffled[5:], per_class=8, total=total)
    np.testing.assert_allclose(scores(in_parts), scores(whole)[:, order], atol=1e-4)
    assert len(in_parts.centres) == sum(min(len(one), 8, total // 6) for one in classes)


def test_deleting_a_classs_rows_leaves_no_trace_of_it():
    classes = classes_of([20, 15, 9, 25])
    classifier = fitted(classes[:2], classes[2:], per_class=6)
    kept = classifier.labels != 1
    classifier.centres, classifier.counts = classifier.centres[kept], classifier.counts[kept]
    classifier.labels = classifier.labels[kept].unique(return_inverse=True)[1]
    classifier.solve(3)
    torch.testing.assert_close(classifier.state_dict(), fitted([classes[0], *classes[2:]], per_class=6).state_dict())


@pytest.mark.parametrize("counts", [[1], [1, 1], [1, 1, 1], [2, 1], [40, 40]])
@pytest.mark.parametrize("copies", [1, 9])
def test_single_and_repeated_images_are_known_again(counts, copies):
    classes = [np.repeat(one[: max(1, len(one) // copies)], copies, 0) for one in classes_of(counts)]
    found = scores(fitted(classes, per_class=5), np.array([one.mean(0) for one in classes]))
    assert np.isfinite(found).all() and found.argmax(1).tolist() == list(range(len(counts)))


@pytest.mark.parametrize("per_class", [80, 5])
def test_neither_a_small_class_nor_a_large_one_drowns_the_others(per_class):
    random = np.random.default_rng(0)
    means = 3 + 0.7 * random.normal(size=(6, 64))
    classes = [random.normal(mean, 1, (n, 64)) for mean, n in zip(means, [300, 300, 300, 300, 3, 3], strict=True)]
    classifier = fitted(classes, per_class=per_class)
    for label, mean in enumerate(means):
        assert (scores(classifier, random.normal(mean, 1, (100, 64))).argmax(1) == label).mean() > 0.7


def test_a_class_too_large_for_ward_is_clustered_from_a_sample_and_counted_whole(monkeypatch):
    monkeypatch.setattr(clustering, "MOST_POINTS", 20)
    blobs = [
        10 * place + torch.randn(n, 3, generator=torch.Generator().manual_seed(n))
        for place, n in enumerate((50, 31, 19))
    ]
    centres, counts = clustering.ward_centres(torch.cat(blobs), torch.full((100,), 2), 3)
    order = centres[:, 0].argsort()
    assert counts[order].tolist() == [100, 62, 38]
    torch.testing.assert_close(centres[order], torch.stack([blob.mean(0) for blob in blobs]))


@pytest.mark.slow
def test_runs_in_any_order_and_an_extended_one_predict_alike(run, capsys):
    def probabilities(folder):
        predictor = cil_lightning.load(folder)
        images = torch.rand(5, 3, 8, 8, generator=torch.Generator().manual_seed(0))
        return predictor(images)[:, np.argsort(predictor.class_names)]

    method = ("method=frozen", "classifiers.kernel_ridge.per_class=4")
    whole = run(*method)
    assert "frozen with its random weights" in capsys.readouterr().err
    assert results(whole)["stored"]["exemplars"] == sum(results(whole)["trainable_parameters"]) == 0
    reordered = run(*method, "split.order=[4,1,5,0,3,2]", "split.base=1", "split.increment=5")
    parent = run(*method, "dataset.classes=[class0,class2,class3,class5]")
    more = (f"dataset.root={run.data}", "dataset.classes=[class1,class4]")
    extended = cil_lightning.run(f"extend={parent}", *more, "output_dir=more")
    for other in (reordered, extended):
        torch.testing.assert_close(probabilities(other), probabilities(whole), atol=1e-3, rtol=0)


@pytest.mark.parametrize(
    ("overrides", "kind", "name"),
    [
        (["dataset=custom"], "hf", "facebook/dinov2-small"),
        (["dataset=custom", "backbone.name=mine"], "hf", "mine"),
        (["dataset=custom", "backbone=resnet18"], "resnet18", None),
        (["dataset=custom", "backbone=timm"], "timm", "resnet18.a1_in1k"),
        (["dataset=custom", "backbone.weights=mine.pt"], "hf", "facebook/dinov2-small"),
        (["dataset=custom", "backbone.pretrained=false"], "hf", "facebook/dinov2-small"),
        (["dataset=custom", "+backbone._target_=mine.Network"], "custom", None),
        (["experiment=two_cils_short"], "lenet", None),
    ],
)
def test_a_users_own_images_get_a_pretrained_backbone_unless_they_choose(overrides, kind, name, monkeypatch):
    chosen = {}
    monkeypatch.setattr(resolve, "fit_backbone", lambda backbone, *_: chosen.update(backbone))
    settings_of("method=frozen", *overrides)
    assert (chosen["kind"], chosen["name"]) == (kind, name)
