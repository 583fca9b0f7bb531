import json
import math

import numpy as np
import pytest

from cil_lightning.analysis import geometry
from cil_lightning.analysis.features import read_features
from cil_lightning.cli.commands import analyse
from cil_lightning.store.run_folder import RunFolder
from tests.support import refusal


def test_distances_and_the_post_scaled_boundary():
    weights, biases = np.array([[3.0, 4], [0, 0]]), np.array([-5.0, 0])
    assert geometry.boundary_distances(np.array([[3.0, 4], [0, 0]]), weights, biases, 0, 1).tolist() == [4, -1]
    assert geometry.post_scaled_boundary(weights, np.array([500, 20]), 0, 1) == pytest.approx(math.log(25) / 5)


def test_balance_equals_its_definition():
    means, weights = np.random.default_rng(0).normal(size=(2, 3, 4))
    biases, counts = np.array([0.1, 0.5, -1]), np.array([20, 20, 500])
    balance = geometry.boundary_balance(means, weights, biases, counts)
    shift = geometry.post_scaled_boundary(weights, counts, 2, 0)
    g_a, g_b = np.abs(geometry.boundary_distances(means[[2, 0]], weights, biases, 2, 0) - shift)
    assert balance[2, 0] == pytest.approx(g_a / (g_a + g_b)) and not balance.diagonal().any()


@pytest.mark.parametrize("seed", range(5))
def test_features_with_equal_logits_lie_on_the_boundary_angle(seed):
    a, b, feature = np.random.default_rng(seed).normal(size=(3, 6)) * [[3], [1], [1]]
    feature -= (feature @ (a - b)) / ((a - b) @ (a - b)) * (a - b)
    assert math.tan(geometry.plane_angles(feature, a, b)) == pytest.approx(math.tan(geometry.boundary_angle(a, b)))


@pytest.mark.parametrize(("method", "counts"), [("post_scaling", [3] * 5 + [10]), ("fcs", [0] * 5 + [10])])
def test_the_command_draws_any_pair(run, method, counts):
    folder = run(f"method={method}")
    assert [len(rows) for rows in read_features(RunFolder(folder), None).sets["Last task's images"]] == counts
    analyse.main([str(folder), "class5", "class1"])
    assert len(list(folder.glob("analysis/*_5_1.p[nd][gf]"))) == 4
    statistics = json.loads((folder / "analysis/statistics.json").read_text())["sets"]["Test images"]
    assert statistics["balance"][5][1] + statistics["balance"][1][5] == pytest.approx(1)
    assert "Did you mean 'class1'" in refusal(analyse.main, [str(folder), "class5", "clas1"])
