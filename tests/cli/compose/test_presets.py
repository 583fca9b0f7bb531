import pytest

from cil_lightning.config.files import CONF
from cil_lightning.learner.build import plugin_factories
from tests.support import METHODS, settings_of
from tests.tiers import tiered

PRESETS = sorted(file.stem for file in (CONF / "experiment").glob("*.yaml"))


@pytest.mark.parametrize("method", tiered(METHODS, usual=METHODS[::4]))
def test_a_preset_imposes_its_schedule_on_any_method(method):
    settings = settings_of("experiment=two_cils_short", f"method={method}")
    assert settings.train == settings_of("experiment=two_cils_short").train
    own = {"replay", "distillation"} if method == "lwf" else settings_of(f"method={method}").method.plugins.keys()
    assert plugin_factories(settings).keys() == own


@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_resolves_to_its_own_data_and_takes_another_method(preset):
    settings = settings_of(f"experiment={preset}", "method=bic", *["backbone=lenet"] * (preset == "vit_short"))
    assert settings.method.name == "bic"
    assert settings.dataset.name in preset.replace("short", "cifar100")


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


def test_the_transformer_presets_keep_the_papers_pixels_and_each_methods_schedule():
    def mean(*overrides):
        return settings_of("experiment=vit_cifar100", *overrides).dataset.mean[0]

    assert [mean(), mean("method=slca"), mean("backbone.name=resnet18.a1_in1k")] == [0, 0.5071, 0.485]
    inflora = settings_of("experiment=vit_imagenet_r", "method=inflora")
    assert (inflora.train.epochs, inflora.train.lr, inflora.origin.published.last) == (50, 5e-4, 75.65)
    assert inflora.method.plugins["free_subspace_lora"]["share"] == 0.98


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


def test_details_of_the_protocols():
    assert settings_of("experiment=survey_cifar100", "method=mdfcil").train.drops == [60, 100, 140]
    assert (
        "replay" not in settings_of("experiment=two_cils_short", "method=lwf", "method.without=[replay]").method.plugins
    )
    assert settings_of("experiment=two_cils_cifar100_lenet", "class_order=cifar100_2").split.order[:3] == [66, 62, 84]
    assert settings_of("dataset=tinyimagenet").backbone.kind == "resnet18"
