import pytest

from cil_lightning.optim.schedule import Schedule
from tests.support import settings_of


def rates(schedule):
    return [schedule.rate(epoch) for epoch in range(schedule.epochs)]


def test_the_short_protocol_follows_from_scaling_the_papers():
    settings = settings_of("experiment=two_cils_short", "method=eeil")
    schedule = Schedule.of_task(settings.train, 1)
    assert rates(schedule) == pytest.approx([1e-3] * 7 + [1e-4] * 2 + [1e-5])
    assert rates(schedule.second_stage(140, 10, [70, 100])) == pytest.approx([1e-2] * 10 + [1e-3] * 4 + [1e-4] * 6)
    assert rates(schedule.second_stage(**settings.method.plugins["balanced_finetuning"])) == pytest.approx([1e-4] * 4)


@pytest.mark.parametrize(
    ("overrides", "epochs"), [([], [200, 70]), (["train.epochs=3"], [3, 3]), (["train.first_epochs=5"], [5, 70])]
)
def test_epochs_of_the_first_and_later_tasks(overrides, epochs):
    train = settings_of("experiment=survey_cifar100", "method=replay", *overrides).train
    assert [Schedule.of_task(train, index).epochs for index in (0, 1)] == epochs


def test_cosine():
    schedule = Schedule.of_task(settings_of("method=fecam", "train.epochs=3").train, 0)
    assert rates(schedule) == pytest.approx([0.1, 0.075, 0.025])
