import re
from unittest import mock

import pytest

from cil_lightning.cli.sweeps.sweep import placed
from cil_lightning.engine.hardware import Hardware
from cil_lightning.job import memory_estimate
from cil_lightning.learner.build import build_network
from tests.pretend_gpu import pretend_gpu
from tests.support import losses, refusal, settings_of


@pytest.mark.parametrize("method", ["fcs", "pass", "der", "fcs_gaussian"])
def test_the_estimate_knows_the_rows_and_outputs_that_a_step_really_has(run, method):
    learner = run.learner(f"method={method}")
    seen = []
    learner.network.head.register_forward_hook(lambda _, inputs, outputs: seen.append(outputs.shape))
    losses(learner, learner.task.new_images[:12])
    size = memory_estimate.measure(learner.network)
    causes = " ".join(memory_estimate.estimate(learner.settings, [3], [9] * 3, size, Hardware([], 1, 1)))
    rows, outputs = (sum(map(int, re.findall(rf"(\d+) {unit}", causes))) for unit in ("images:", "(?:extra )?outputs"))
    assert (rows, outputs) == seen[0]


def test_activations_are_counted_as_by_hand():
    # The input; each stage's ReLU, norm, pooled places and result; the features. Norms add their running statistics.
    by_hand = 3 * 64 + 32 * (2 * 64 + 2 * 16) + 64 * (2 * 16 + 2 * 4) + 1024 + 2 * (32 + 64)
    assert memory_estimate.measure(build_network(settings_of())).activations == pytest.approx(by_hand, rel=0.05)


@pytest.mark.parametrize(
    ("overrides", "task_sizes", "cure"),
    [
        (["method=fcs"], [1000], r"499,500 extra outputs .* lower split.base, or add method.without=\[mixed_pairs\]"),
        (["method=fcs"], [10, 1000], "task 2: lower split.increment"),
        (["method=fecam"], [1000, 100], "classifiers.fecam"),
        (["method=wa", "train.batch_size=100000"], [10], "lower train.batch_size"),
        (["method=der"], [1] * 200, "fewer tasks"),
    ],
)
def test_what_cannot_fit_is_refused_with_the_key(monkeypatch, overrides, task_sizes, cure):
    monkeypatch.setenv(memory_estimate.LIMIT_VARIABLE, "8")
    settings, size, hardware = (
        settings_of(*overrides),
        memory_estimate.BackboneSize(10**7, 1024, 10**5),
        Hardware([], 1, 1),
    )
    with pytest.raises(memory_estimate.UserError, match=cure):
        memory_estimate.check_fit(settings, task_sizes, [50] * sum(task_sizes), size, hardware)
    memory_estimate.check_fit(settings_of("method=pass"), task_sizes, [50] * sum(task_sizes), size, hardware)


def test_frozen_needs_room_for_the_images_that_it_has(monkeypatch):
    monkeypatch.setenv(memory_estimate.LIMIT_VARIABLE, "2")
    settings, rest = settings_of("method=frozen"), (memory_estimate.BackboneSize(10**7, 512, 10**5), Hardware([], 1, 1))
    memory_estimate.check_fit(settings, [300], [9000] + [5] * 299, *rest)
    with pytest.raises(memory_estimate.UserError, match="kernel_ridge"):
        memory_estimate.check_fit(settings, [300], [100] * 300, *rest)


def test_the_refusal_comes_before_anything_is_written(run, monkeypatch):
    monkeypatch.setenv(memory_estimate.LIMIT_VARIABLE, "0.001")
    assert "but there is 1.1 MB" in refusal(run) and not run.last.exists()


def test_jobs_side_by_side_share_the_card_and_a_job_alone_has_all_of_it():
    settings, size = settings_of("method=wa", "sweep.jobs_per_gpu=4"), memory_estimate.BackboneSize(10**7, 1024, 10**5)
    with pretend_gpu():
        hardware = Hardware([0], 1, 1)
        card = mock.Mock(
            total_memory=2 * sum(memory_estimate.estimate(settings, [10], [50] * 10, size, hardware).values())
        )
        with mock.patch("torch.cuda.get_device_properties", return_value=card):
            with pytest.raises(memory_estimate.UserError, match=r"for each of sweep\.jobs_per_gpu=4"):
                memory_estimate.check_fit(settings, [10], [50] * 10, size, hardware)
            with placed(settings, None) as alone:
                memory_estimate.check_fit(alone, [10], [50] * 10, size, hardware)
