"""Any mixture of plugins and classifiers gives a result that prediction reproduces, or is refused before it trains."""

import os
import random

import pytest

import cil_lightning
from cil_lightning.plugins import PLUGINS
from tests.support import results
from tests.tiers import first_in_ci

pytestmark = pytest.mark.slow

CLASSIFIERS = ("head", "nearest_mean", "gaussian", "fecam", "kernel_ridge")
METHODS = ("finetune", "replay", "replay", "joint", "pass", "der", "fetril", "icarl")


def combination(chance):
    classifiers = chance.sample(CLASSIFIERS, chance.randint(1, 2))
    return [
        f"method={chance.choice(METHODS)}",
        *(f"++method.plugins.{name}={{}}" for name in chance.sample(sorted(PLUGINS), chance.randint(1, 3))),
        *(f"++classifiers.{name}={{}}" for name in classifiers),
        f"headline={classifiers[0]}",
        f"memory.size={chance.choice([0, 6, 18, 18, 18])}",
        f"head.bias={chance.random() < 0.7}",
        f"split.base={chance.randint(1, 3)}",
        f"split.increment={chance.choice(['[1,2]', '[2,1]'])}",
        f"train.epochs={chance.choice([0, 1, 1, 1, 1])}",
        "backbone=resnet8",
    ]


def first_that_trains(run, chance):
    """Each combination that is refused on the way must be refused before anything is written."""
    for _ in range(30):
        try:
            return run(*(overrides := combination(chance)))
        except SystemExit as stop:
            assert stop.code.startswith("Error: ") and not run.last.exists(), (overrides, stop.code)
    pytest.fail("Every combination was refused.")


# FUZZ_ROUNDS=500 make test-all searches further.
@pytest.mark.parametrize("seed", first_in_ci(5, range(int(os.environ.get("FUZZ_ROUNDS", 12)))))
def test_a_random_combination(run, seed):
    folder = first_that_trains(run, random.Random(seed))
    ended = results(folder)
    predictions = list(cil_lightning.load(folder).predict(run.data / "test" / name for name in ended["class_names"]))
    right = sum(prediction.label == prediction.path.parent.name for prediction in predictions)
    assert ended["classifiers"][ended["headline"]]["last_accuracy"] == pytest.approx(100 * right / len(predictions))


def test_naming_a_headline_adds_that_classifier(run):
    brief, written_out = (
        results(run("method=ldc", "headline=gaussian", *more)) for more in ([], ["+classifiers.gaussian={}"])
    )
    assert brief["headline"] == "gaussian" and brief["classifiers"] == written_out["classifiers"]
