import pytest

from cil_lightning.common.errors import UserError
from cil_lightning.config.files import CONF
from cil_lightning.learner.build import plugin_factories
from tests.support import METHODS, settings_of
from tests.tiers import tiered

PRESETS = sorted(file.stem for file in (CONF / "experiment").glob("*.yaml"))


@pytest.mark.parametrize("method", tiered(METHODS, ("lwf", "fcs", "icarl"), METHODS[::4]))
def test_a_preset_imposes_its_schedule_on_any_method(method):
    settings = settings_of("experiment=two_cils_short", f"method={method}")
    assert settings.train == settings_of("experiment=two_cils_short").train
    own = {"replay", "distillation"} if method == "lwf" else settings_of(f"method={method}").method.plugins.keys()
    assert plugin_factories(settings).keys() == own


@pytest.mark.parametrize("preset", ["two_cils_short", "fcs_short", "der_cifar100", "survey_cifar100", "seq_mnist"])
def test_a_presets_optimiser_starts_each_task_afresh(preset):
    assert settings_of("method=rotated_replay").train.carry_state
    assert not settings_of(f"experiment={preset}", "method=rotated_replay").train.carry_state


@pytest.mark.parametrize("preset", PRESETS)
def test_two_methods_get_the_same_data_tasks_and_memory_from_a_preset(preset, empty_hub):
    one, other = (settings_of(f"experiment={preset}", f"method={name}") for name in ("replay", "eeil"))
    assert (one.dataset, one.split, one.memory) == (other.dataset, other.split, other.memory)
    assert one.method.plugins != other.method.plugins


@pytest.mark.parametrize(
    ("overrides", "last", "departures"),
    [
        (["seed=3", "trainer.devices=4"], 58.36, []),
        (["~method.plugins.contrast"], 58.31, []),
        (["method.without=[contrast,calibration]"], 54.48, []),
        (["method=upperbound", "train.epochs=2"], 77.31, ["train.epochs"]),
    ],
)
def test_published_figures_follow_the_method(overrides, last, departures):
    origin = settings_of("experiment=fcs_cifar100_t20", *overrides).origin
    assert (origin.published.last, origin.departures) == (last, departures)


def test_naming_a_backbone_brings_back_its_own_normalisation():
    named = ("experiment=vit_cifar100", "backbone.name=resnet18.a1_in1k")
    assert settings_of(named[0]).dataset.mean == (0, 0, 0)
    assert settings_of(*named).dataset.mean == (0.485, 0.456, 0.406)  # ImageNet's


def test_a_preset_adjusts_one_method_and_gives_way_to_the_user():
    def attack(*overrides):
        plugins = settings_of("experiment=cold_short", "method=apr", *overrides).method.plugins
        return [plugins.get("adversarial_drift", {}).get(key) for key in ("images", "moves")]

    assert attack() == [200, 9] and attack("method.without=[adversarial_drift]") == [None, None]
    assert attack("method.plugins.adversarial_drift.images=7") == [7, 9]
    assert attack("method.plugins.adversarial_drift={images:7}") == [7, 9]
    assert attack("method.plugins.adversarial_drift={moves:2}") == [200, 2]
    policies = [settings_of("experiment=cold_cifar100_t10", f"method={m}").dataset.augment for m in ("adagauss", "ewc")]
    assert [one.auto_augment for one in policies] == ["trivial", False]


def test_a_users_class_order_stands_above_a_methods_own():
    def order(*overrides):
        return settings_of("experiment=vit_cifar100", "method=inflora", *overrides).split.order

    assert (order(), order("split.order=7"), order("class_order=cifar100_1")) == (None, 7, list(range(100)))


def test_a_plugin_that_a_preset_adds_can_be_left_out():
    lwf = ("experiment=two_cils_short", "method=lwf")
    assert "replay" in settings_of(*lwf).method.plugins
    assert "replay" not in settings_of(*lwf, "method.without=[replay]").method.plugins


def with_own_preset(entry):
    return settings_of("method=er", inserted={"preset": {"by_method": {"er": entry}}})


def test_a_preset_adds_a_setting_to_a_plugin_that_had_none():
    plugins = with_own_preset({"+method.plugins.reservoir_replay.apart": True}).method.plugins
    assert plugins["reservoir_replay"] == {"apart": True}


@pytest.mark.parametrize("key", ["method.plugins.reservoir_replay.apart", "+method.plugins.replay.x", "+train.lr"])
def test_a_presets_entry_that_would_do_nothing_is_refused(key):
    with pytest.raises(UserError, match=f"cannot set {key.lstrip('+')} for er"):
        with_own_preset({key: 1})


@pytest.mark.parametrize(
    ("method", "override", "expected"),
    [
        ("online_ewc", "method.plugins.{}.weight=7", {"weight": 7, "decay": 0.8}),
        ("online_ewc", "method.plugins.{}={{weight:7}}", {"weight": 7, "decay": 0.8}),
        ("online_ewc", "~method.plugins.{}.weight", {"decay": 0.8}),
        ("ewc", "+method.plugins.{}.images=9", {"weight": 5e7, "decay": None, "images": 9}),
    ],
)
def test_a_users_setting_stands_within_a_plugin_that_the_preset_sets_whole(method, override, expected):
    settings = settings_of("experiment=split_mnist_class", f"method={method}", override.format("image_fisher_penalty"))
    assert settings.method.plugins["image_fisher_penalty"] == expected | {"label": "predicted"}


def test_a_setting_of_a_plugin_that_the_preset_removes_is_refused():
    with pytest.raises(UserError, match=r"removes method\.plugins\.fisher_penalty, so its weight"):
        settings_of("experiment=split_mnist_class", "method=ewc", "method.plugins.fisher_penalty.weight=1")
