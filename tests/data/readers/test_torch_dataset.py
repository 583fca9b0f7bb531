import pytest

from cil_lightning.scenarios.building import build_scenario
from tests.data.own_datasets import Shapes
from tests.support import assert_same_run, refusal, settings_of

OWN = ("+dataset._target_=tests.data.own_datasets.Shapes", "dataset.root=null")


def scenario_of(run, *overrides):
    return build_scenario(settings_of(*run.arguments(*overrides)))


def test_it_gives_the_run_that_the_same_files_give(run):
    assert_same_run(run("method=replay", *OWN), run("method=replay"))


@pytest.mark.parametrize("form", ["array", "tensor", "named"])
def test_every_usual_form_gives_the_same_pixels_and_classes(run, form):
    assert scenario_of(run, *OWN, f"+dataset.form={form}").fingerprint == scenario_of(run).fingerprint


def test_a_third_item_is_the_domain(run):
    scenario = scenario_of(run, *OWN, "+dataset.form=domain", "scenario=domain")
    assert scenario.task_names == ["dark", "light"]
    assert [set((one.pixels()[:, 0, 0, 0] % 2).tolist()) for one in scenario.train] == [{0}, {1}]


def test_changed_images_are_not_taken_from_the_cache(run, monkeypatch):
    before = scenario_of(run, *OWN).fingerprint
    monkeypatch.setattr(Shapes, "shift", 100)
    assert scenario_of(run, *OWN).fingerprint != before


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ("dict", "gave dict {'image'"),
        ("normalised", "without normalisation"),
        ("one_hot", "no valid label (tensor(["),
        ("path", "the image str 'a.png'"),
        ("raising", "raised ZeroDivisionError"),
    ],
)
def test_a_wrong_item_is_refused_with_its_index(run, form, message):
    found = refusal(run, *OWN, f"+dataset.form={form}", "+dataset.start=40")
    assert "Shapes(train=True), index 40," in found and message in found and not run.last.exists()


def test_a_random_transform_inside_it_and_a_callable_without_train_are_refused(run):
    assert "another image each time" in refusal(run, *OWN, "+dataset.form=random")
    assert "no parameter 'train'" in refusal(run, "+dataset._target_=torchvision.datasets.ImageFolder")
