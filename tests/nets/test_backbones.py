import pytest
import torch

from cil_lightning.learner.build import build_network
from cil_lightning.nets.backbones.build import BACKBONES, build_backbone
from cil_lightning.nets.head import Head
from tests.support import settings_of


@pytest.mark.parametrize(
    ("preset", "parameters", "features"),
    [
        ("two_cils_cifar100_lenet", 4_249_216, 1024),
        ("two_cils_cifar100_resnet32", 467_296, 64),
        ("two_cils_group_imagenet_resnet18_slim", 2_807_296, 256),
        ("two_cils_group_imagenet_mobilenetv2", 2_223_872, 1280),
        ("survey_cifar100", 463_504, 64),
        ("fcs_cifar100_t5", 11_168_832, 512),
        ("fcs_imagenet_subset_t10", 11_176_512, 512),  # torchvision's, less its head
    ],
)
def test_published_parameter_counts(preset, parameters, features):
    network = build_network(settings_of(f"experiment={preset}"))
    assert (sum(p.numel() for p in network.backbones.parameters()), network.width) == (parameters, features)


@pytest.mark.parametrize("kind", sorted(BACKBONES.keys() - {"timm", "hf"}))
@pytest.mark.parametrize("size", [9, 70])
def test_any_size_with_and_without_the_last_relu(kind, size):
    features = []
    for last_relu in (True, False):
        torch.manual_seed(0)
        chosen = (f"backbone={kind}", f"backbone.last_relu={last_relu}", f"dataset.image_size={size}")
        features.append(build_backbone(settings_of(*chosen), False)(torch.randn(2, 3, size, size)))
    assert features[0].shape == features[1].shape == (2, build_network(settings_of(*chosen)).width)
    assert features[0].min() >= 0 and (features[1] < features[0]).any()


@pytest.mark.parametrize("keep", [True, False])
def test_old_rows_carry_over_unless_asked_not_to(keep):
    head = Head().set_up(settings_of(f"head.keep_old_rows={keep}").head, 5)
    head.grow(2)
    head.set_views(4)
    head.add_outputs(3)
    before = head.weight.detach().clone()
    head.grow(3)
    assert head.weight.shape == (12, 5)
    assert torch.equal(head.weight[:8], before[:8]) == keep
    assert torch.equal(head.class_weights, head.weight[[0, 4, 8]])


def test_timm_brings_its_own_size_and_normalisation():
    dataset = settings_of(
        "dataset=cifar100", "backbone=timm", "backbone.name=vit_base_patch16_224.augreg_in21k"
    ).dataset
    assert (dataset.network_size, dataset.stored_size, dataset.mean) == (224, 32, (0.5, 0.5, 0.5))


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        (["backbone.name=resnet18.tv_in1k"], (256, 224, "crop")),
        (["backbone.name=resnet18.tv_in1k", "dataset.crop_fraction=1"], (224, 224, "crop")),
        (["backbone.name=convnext_tiny.fb_in22k_ft_in1k_384"], (384, 384, "stretch")),
    ],
)
def test_timm_brings_its_own_test_crop_for_photographs(overrides, expected):
    dataset = settings_of("dataset=custom", "backbone=timm", *overrides).dataset
    assert (dataset.stored_size, dataset.view_size, dataset.resize) == expected
