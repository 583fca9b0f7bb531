import pytest

from cil_lightning.learner.build import build_network
from tests.support import settings_of


@pytest.mark.parametrize(
    ("command", "weights"),
    [
        ("method=lucir backbone=resnet32", 466_256),  # LUCIR's modified_resnet_cifar.py
        ("method=podnet backbone=resnet32", 466_256),  # PyCIL's ucir_cifar_resnet.py
        ("experiment=lucir_cifar100_t5 method=podnet", 463_504),  # PODNet's my_resnet.py
    ],
)
def test_resnet32_has_the_weights_of_the_methods_reference(command, weights):
    network = build_network(settings_of(*command.split()))
    assert sum(one.numel() for one in network.backbones.parameters()) == weights
