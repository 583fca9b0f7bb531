"""Which features outlast a run, and all that they depend on."""

import sys
from pathlib import Path

import torch
from torch import Tensor

from cil_lightning.common.files import digest
from cil_lightning.config.roles import KeyRole, dataset_keys
from cil_lightning.data.feature_cache import FEATURE_CACHE_VERSION, FeatureCache, key_of
from cil_lightning.features.probes import probe_features
from cil_lightning.nets.layers import is_hooked
from cil_lightning.nets.network import Network


def open_feature_cache(folder: Path, network: Network, turns: int, in_bfloat16: bool) -> FeatureCache | None:
    """None if a plugin has a hand in the features, which are then this run's alone."""
    if network.extensions or len(network.backbones) > 1 or is_hooked(network.backbones):
        return None
    settings = network.settings
    backbone = settings.backbone.model_dump(mode="json", exclude={"weights", "weights_prefix", "weights_digest"})
    facts = [
        FEATURE_CACHE_VERSION,
        backbone | ({"name": None} if settings.backbone.kind == "hf" else {}),  # Its folder may move.
        {name: _digest_of(one) for name, one in network.backbones.state_dict().items() if isinstance(one, Tensor)},
        settings.dataset.model_dump(mode="json", include=set(dataset_keys(KeyRole.PREPROCESSING))),
        turns,
        # trainer.precision does not reach the features, but devices round differently.
        network.mean.device.type + " bfloat16" * in_bfloat16,
        getattr(sys.modules.get("timm"), "__version__", None) if settings.backbone.kind == "timm" else None,
        # A user's code is judged by what it does.
        _digest_of(probe_features(network)) if settings.learner_targets else None,
    ]
    return FeatureCache(folder / digest(facts), network.width)


def _digest_of(tensor: Tensor) -> str:
    return key_of(tensor.detach().cpu().contiguous().reshape(-1).view(torch.uint8).numpy()).hex()
