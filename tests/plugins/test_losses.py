import math

import pytest
import torch
import torch.nn.functional as F

from cil_lightning.plugins.distillation.logits import distillation
from cil_lightning.plugins.feature_replay.contrast import contrast


def test_distillation_of_known_values():
    # Teacher: softmax([2 ln 3, 0] / 2) = [3/4, 1/4]. Student: [1/2, 1/2] over the old classes, whatever the new logit.
    value = distillation(torch.tensor([[1.0, 1.0, 9.0]]), torch.tensor([[2 * math.log(3), 0.0]]), 2)
    assert value.item() == pytest.approx(math.log(2))


@pytest.mark.parametrize("seed", range(5))
def test_contrast_equals_a_naive_loop(seed):
    torch.manual_seed(seed)
    queries, keys, key_labels = torch.randn(6, 4), torch.randn(9, 4), torch.randint(3, (9,))
    weights = torch.tensor([1.0] * 7 + [0, 1])
    similarity = F.normalize(queries) @ F.normalize(keys).T / 0.5
    expected = []
    for i in range(6):
        real = [j for j in range(9) if weights[j]]
        positives = [i] + [j for j in real if key_labels[j] == key_labels[i]]
        negatives = [j for j in real if key_labels[j] != key_labels[i]]
        terms = [math.log(1 + sum(math.exp(similarity[i, n] - similarity[i, p]) for n in negatives)) for p in positives]
        expected.append(sum(terms) / len(terms))
    found = contrast(queries, key_labels[:6], keys, key_labels, weights, 0.5)
    assert found.tolist() == pytest.approx(expected, abs=1e-5)


def test_contrast_without_negatives_has_a_finite_gradient():
    queries, labels = torch.randn(3, 4, requires_grad=True), torch.zeros(3)
    contrast(queries, labels, torch.randn(3, 4), labels, torch.ones(3), 0.07).sum().backward()
    assert (queries.grad == 0).all()
