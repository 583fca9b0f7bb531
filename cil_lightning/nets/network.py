"""Images in [0, 1] → features → logits."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from copy import deepcopy
from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from cil_lightning.nets import resnets, small
from cil_lightning.nets.head import Correction, Head
from cil_lightning.nets.precision import full_float32
from cil_lightning.nets.pretrained import timm_backbone
from cil_lightning.ops.fusion import fusable
from cil_lightning.ops.geometry import centre_crop, turn
from cil_lightning.settings import Backbone, Settings

BACKBONES = {
    "lenet": small.lenet,
    "mobilenetv2": small.mobilenetv2,
    "resnet18": resnets.resnet18,
    "resnet18_slim": resnets.resnet18_slim,
    "resnet32": resnets.resnet32,
}


def build_backbone(options: Backbone, size: int, load_weights: bool) -> tuple[nn.Module, int]:
    """The backbone and its number of features."""
    if options.kind == "timm":
        backbone, width = timm_backbone(options.name, size, options.pretrained and load_weights)
    else:
        backbone, width = BACKBONES[options.kind](size, options.last_relu, options.two_cils_layers)
    return backbone.to(memory_format=torch.channels_last), width


@fusable
def _embed(backbone: nn.Module, images: Tensor) -> Tensor:
    # The backbone is an argument, so one compiled function serves the copies of every task.
    return backbone(images)


class Network(nn.Module):
    mean: Tensor
    std: Tensor

    def __init__(self, settings: Settings, load_weights: bool = True) -> None:
        super().__init__()
        self.options = settings.backbone
        self.view_size, self.size = settings.dataset.view_size, settings.dataset.network_size
        self.register_buffer("mean", torch.tensor(settings.dataset.mean).view(1, 3, 1, 1), persistent=False)
        self.register_buffer("std", torch.tensor(settings.dataset.std).view(1, 3, 1, 1), persistent=False)
        backbone, self.backbone_width = build_backbone(self.options, self.size, load_weights)
        self.backbones = nn.ModuleList([backbone])
        # LeNet's dropout sits after the features: its noise would swamp any loss that compares them.
        self.dropout = nn.Dropout(0.5) if self.options.kind == "lenet" else nn.Identity()
        self.head = Head(settings.head, self.backbone_width)
        self.correction = Correction()
        self.mixed_precision = False

    @property
    def width(self) -> int:
        return self.backbone_width * len(self.backbones)

    @property
    def frozen(self) -> bool:
        return not any(parameter.requires_grad for parameter in self.backbones.parameters())

    def features(self, images: Tensor, exact: bool = False) -> Tensor:
        """Float32 features of cropped images. `exact` rules out bfloat16 and TF32 on the way."""
        if images.shape[-1] != self.size:
            images = F.interpolate(images, size=self.size, mode="bicubic")
        images = ((images - self.mean) / self.std).contiguous(memory_format=torch.channels_last)
        if exact:
            with full_float32():
                return torch.cat([backbone(images) for backbone in self.backbones], dim=1)
        with (
            torch.autocast(images.device.type, torch.bfloat16, cache_enabled=False)
            if self.mixed_precision
            else nullcontext()
        ):
            return torch.cat([_embed(backbone, images) for backbone in self.backbones], dim=1).float()

    def plain_features(self, images: Tensor, quarter_turns: int = 0) -> Tensor:
        """Features of stored images without augmentation, as testing and prediction compute them."""
        return self.features(turn(centre_crop(images, self.view_size), quarter_turns), exact=True)

    def class_logits(self, features: Tensor) -> Tensor:
        """One logit a class, before correction."""
        return self.head.per_class(self.head(features))

    def freeze(self) -> None:
        self.backbones.requires_grad_(False).eval()

    def add_backbone(self) -> None:
        """Freeze the present backbones and add a trainable copy of the latest."""
        self.freeze()
        self.backbones.append(deepcopy(self.backbones[-1]).requires_grad_(True))
        self.head.add_features(self.backbone_width)

    def reinitialise(self) -> None:
        for backbone in self.backbones:
            backbone.load_state_dict(build_backbone(self.options, self.size, load_weights=True)[0].state_dict())
        self.head.reset()

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for backbone in self.backbones:
            if not any(parameter.requires_grad for parameter in backbone.parameters()):
                backbone.eval()
        return self

    @contextmanager
    def keeping_running_statistics(self) -> Iterator[None]:
        """Batch norm uses each batch's statistics but does not record them."""
        norms = [m for m in self.modules() if isinstance(m, nn.BatchNorm2d) and m.training and m.track_running_stats]
        for norm in norms:
            norm.track_running_stats = False
        try:
            yield
        finally:
            for norm in norms:
                norm.track_running_stats = True
