import pytest
import torch

from cil_lightning.metrics import collapse

NAMES = [f"c{label}" for label in range(200)]


def confusion(truth, predicted, classes):
    return (truth * classes + predicted).bincount(minlength=classes**2).view(classes, classes)


def scored(classes, images, accuracy, among=None, seed=0):
    """Right on that share of the classes in `among`, and otherwise guessing among them."""
    generator, among = torch.Generator().manual_seed(seed), among or range(classes)
    truth = torch.arange(classes).repeat_interleave(images)
    guesses = torch.randint(among.start, among.stop, truth.shape, generator=generator)
    knows = (torch.rand(truth.shape, generator=generator) < accuracy) & (truth >= among.start) & (truth < among.stop)
    return confusion(truth, torch.where(knows, truth, guesses), classes)


@pytest.mark.parametrize(("classes", "images"), [(2, 200), (10, 100), (20, 100), (200, 50)])
def test_guessing_is_chance_and_learning_is_not(classes, images):
    for seed in range(20):
        assert collapse.chance_accuracy(scored(classes, images, 0, seed=seed), 0)
        learned = scored(classes, images, 0.5, seed=seed)
        assert not collapse.chance_accuracy(learned, 0) and not collapse.unpredicted_classes(learned, 0, NAMES)


def test_always_naming_the_largest_class_is_chance_though_it_scores_90():
    assert "50.0%" in collapse.chance_accuracy(torch.tensor([[90, 0], [10, 0]]), 0)


@pytest.mark.parametrize(("classes", "new"), [(20, 1), (20, 2), (100, 2), (200, 5)])
def test_forgetting_all_but_the_last_task_is_no_symptom(classes, new):
    forgot = scored(classes, 100, 0.4, range(classes - new, classes))
    assert not collapse.chance_accuracy(forgot, classes - new)
    assert not collapse.unpredicted_classes(forgot, classes - new, NAMES)
    assert collapse.chance_accuracy(scored(classes, 100, 0), classes - new)


def test_new_classes_that_are_not_predicted():
    assert collapse.unpredicted_classes(scored(6, 4, 0.9, range(4)), 4, NAMES)[1] == ["c4", "c5"]
    assert collapse.unpredicted_classes(scored(6, 20, 0.9, range(5)), 4, NAMES)[1] == ["c5"]
    assert not collapse.unpredicted_classes(scored(6, 3, 0.9, range(4)), 4, NAMES), "Six images prove nothing."


def test_dead_and_exploding_features():
    def found(features):
        features = features.double()
        norms = features.norm(dim=1)
        dead = collapse.dead_features(norms, features.sum(0), features.square().sum(0))
        return "dead" if dead else collapse.exploding_features(norms, features.shape[1]) and "exploded"

    healthy = torch.randn(500, 256, generator=torch.Generator().manual_seed(0)).relu()
    rows = torch.arange(500)[:, None]
    assert [found(healthy * scale) for scale in (1e-6, 1, 100, 0, 1e6)] == [None, None, None, "dead", "exploded"]
    assert [found(healthy * (torch.arange(256) < alive)) for alive in (20, 1)] == [None, "dead"]
    assert found(healthy[:1].expand(500, -1)) == found(healthy * (rows < 200)) == "dead"
    assert [found(healthy * torch.where(rows < count, 40, 1)) for count in (1, 10)] == [None, "exploded"]
    assert found(torch.where(rows == 3, torch.nan, healthy)) == "exploded"
