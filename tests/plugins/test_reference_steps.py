"""Three tasks of three full-batch steps a stage, from the same weights, images and draws as the reference code had.

Each step's loss terms and gradient norm, the last step's whole gradient, and what is stored at the end agree to 1e-4 of
their largest entry. reference_steps.json names each reference and its commit.

Every reference was changed in the same way. It had tiny.py's network and starts, new biases of 0, and this file's
images, without augmentation. Its rate had no drops, its exemplars were the first images, and its random draws were
those of the `steps` fixture. Where one of the differences in docs/baselines.md would show, it ran without that
behaviour. An entry's `changes` says what else was replaced.
"""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from cil_lightning.engine.step.stepper import Stepper
from cil_lightning.nets.head import Head
from cil_lightning.nets.layers import evaluating
from tests.plugins import tiny
from tests.support import Runner, make_dataset, picture

REFERENCE = json.loads(Path(__file__).with_name("reference_steps.json").read_text())
COMMON = (
    "+backbone._target_=tests.plugins.tiny.convolutional",
    "+method.plugins.start._target_=tests.plugins.tiny.StartHead",
    *("backbone=lenet", "split.base=2"),
    *("dataset.augment.pad=0", "dataset.augment.flip=false"),
    *("adapt=false", "train.epochs=3", "train.batch_size=64", "train.drops=[]", "train.first.drops=[]"),
)
ALL_EXEMPLARS = ("+memory.selection._target_=tests.plugins.tiny.First", "memory.size=null", "memory.per_class=4")
PLUGINS = "method.plugins"
HERDED = ("memory.size=null", "memory.per_class=2")
OVERRIDES = {
    **dict.fromkeys(("icarl", "wa", "der"), HERDED),
    "bic": (
        *("+backbone._target_=tests.plugins.tiny.without_norm", "memory.size=null", "memory.per_class=4", "train.lr=1"),
        f"{PLUGINS}.bias_correction={{held_out:0.25,optimizer:sgd,lr:1,weight_decay:2e-4,paper_epochs:170,drops:[],"
        "shift_penalty:0,keep:true,softmax_twice:true}",
    ),
    "lucir": (*ALL_EXEMPLARS, "method.without=[imprinting]"),
    "memo": ALL_EXEMPLARS,
    "ssil": ALL_EXEMPLARS,
    "podnet": (*ALL_EXEMPLARS, f"{PLUGINS}.balanced_finetuning.paper_epochs=160"),
    "foster": (*ALL_EXEMPLARS[:2], "memory.per_class=2", f"{PLUGINS}.boosting.compression_epochs=170"),
    # With one step a task, the second draws all that the first one stored.
    "derpp": ("train.epochs=1", "train.lr=0.5", "memory.size=16", "split.max_tasks=2"),
    "er_ace": ("train.epochs=1", "train.lr=0.01", "memory.size=16", "split.max_tasks=2"),
    "acil": ("classifiers.analytic.width=16",),
    "adc": (f"{PLUGINS}.adversarial_drift.images=5", f"{PLUGINS}.adversarial_drift.length=5"),
    "ldc": (f"{PLUGINS}.learned_drift.start=random",),
    "dpcr": ("classifiers.class_ridge.ridge=0.2",),
    "ewc": (f"{PLUGINS}.fisher_penalty.least_sum=0",),
    "efc": ("train.lr=0.01",),
    "adagauss": (
        f"{PLUGINS}.bottleneck.width=3",
        f"{PLUGINS}.projected_distillation.hidden=6",
        f"{PLUGINS}.adapter_drift={{hidden:6,epochs:3,lr:0.01,drops:[],draws:{tiny.DRAWS}}}",
        f"{PLUGINS}.head_warmup.share=0",
        "classifiers.mahalanobis.mirror=true",
    ),
    "apr": (
        f"{PLUGINS}.pseudo_replay={{batch_size:6,candidates:3,length:2}}",
        f"{PLUGINS}.adversarial_drift={{images:6,batch_size:3,length:1,moves:2,matrix_epochs:20}}",
        "split.max_tasks=2",
    ),
}
# These references' batch norm also records passes that ours does not.
BY_BATCH_STATISTICS = ("ewc", "mas", "derpp")


def flat(tensors):
    return torch.cat([one.flatten() for one in tensors])


def stored(learner, name, features):
    headline, last = learner.classifiers[learner.settings.headline], list(learner.plugins.values())[-2]
    return {
        "features": lambda: features,
        "logits": lambda: learner.network.correction(learner.network.class_logits(features)),
        "class_means": lambda: headline.means,
        "prototypes": lambda: learner.prototypes.means,
        "radius": lambda: learner.prototypes.radius[None],
        "importance": lambda: flat(last.importance),
        "means": lambda: getattr(headline, "gaussians", getattr(last, "gaussians", None)).means,
        "covariances": lambda: getattr(headline, "gaussians", getattr(last, "gaussians", None)).covariances,
        "feature_matrix": lambda: learner.plugins["elastic_consolidation"].matrix,
        "weights": lambda: headline.weights.T,
        "distances": lambda: headline(features, learner.network) / (-features.shape[1] / 2),
        "reservoir_logits": lambda: learner.reservoir.values.logits.sum(0),
    }[name]()


def assert_close(ours, theirs, what):
    theirs = torch.tensor(theirs)
    bound = 1e-4 * float(theirs.abs().max())
    torch.testing.assert_close(torch.as_tensor(ours), theirs, rtol=0, atol=bound, msg=lambda text: f"{what}: {text}")


@pytest.fixture
def steps(monkeypatch):
    """Replaces every draw by one that the reference was given too, and records the steps."""
    seen, call, randint = [], Stepper.__call__, torch.randint

    def recording(stepper, *arguments):
        terms = call(stepper, *arguments)
        gradient = flat(one.grad for one in stepper.optimiser.parameters if one.grad is not None)
        seen.append((stepper.learner, {name: float(value) for name, value in terms.items()}, gradient))
        return terms

    monkeypatch.setattr(Stepper, "__call__", recording)
    monkeypatch.setattr(Head, "_bound", lambda *_: 0)
    monkeypatch.setattr(torch.nn.Linear, "reset_parameters", tiny.fill_linear)
    monkeypatch.setattr(torch, "randperm", lambda count, **_: torch.arange(count))
    monkeypatch.setattr(
        torch, "randint", lambda top, size, **_: torch.arange(*size) % top if top < 6 else randint(top, size)
    )
    monkeypatch.setattr(torch, "rand", lambda *size, **_: -torch.arange(size[-1]).expand(size) / size[-1])
    monkeypatch.setattr(torch, "randn", tiny.noise)
    monkeypatch.setattr(torch, "randn_like", lambda like: tiny.noise(*like.shape))
    monkeypatch.setattr(torch.Tensor, "exponential_", lambda one: one.fill_(1))
    return seen


@pytest.fixture(scope="session")
def four_each(tmp_path_factory):
    return make_dataset(tmp_path_factory.mktemp("four_each"), [4] * 6, [1] * 6)


@pytest.mark.parametrize("method", REFERENCE)
def test_agrees_with_its_reference(method, four_each, tmp_path, steps):
    theirs = REFERENCE[method]
    overrides = {one.partition("=")[0]: one for one in (*COMMON, *OVERRIDES.get(method, ()))}
    Runner(four_each, tmp_path)(f"method={method}", *overrides.values())
    for name, values in theirs["terms"].items():
        assert_close([terms.get(name, 0.0) for _, terms, _ in steps], values, name)
    assert {name for _, terms, _ in steps for name in terms} == {*theirs["terms"], "loss"}
    assert_close([float(gradient.norm()) for _, _, gradient in steps], theirs["gradient_norms"], "norms")
    # Sorted, as the programs order their parameters differently; zeros stand for those that only one of them has.
    learner, _, gradient = steps[-1]
    size = max(len(gradient), len(theirs["gradient"]))
    ours, wanted = (
        F.pad(one, (0, size - len(one))).sort().values for one in (gradient, torch.tensor(theirs["gradient"]))
    )
    assert_close(ours, wanted.tolist(), "gradient")

    images = torch.from_numpy(np.stack([picture(label, 0) for label in range(6)])).permute(0, 3, 1, 2) / 255
    with evaluating(learner):
        features = learner.network.train(method in BY_BATCH_STATISTICS).plain_features(images)
        for name, values in theirs["stored"].items():
            assert_close(stored(learner, name, features), values, name)
