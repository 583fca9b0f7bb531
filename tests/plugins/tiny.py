"""Networks small enough that a reference's weights after a whole run can be kept, with starts that both sides share."""

import zlib

import numpy as np
import torch
from timm.models.vision_transformer import VisionTransformer
from torch import nn

from cil_lightning import Plugin, Selection

VIT = {"img_size": 8, "patch_size": 4, "embed_dim": 8, "depth": 2, "num_heads": 2}


def numbers(name, shape):
    random = np.random.RandomState(zlib.crc32(name.encode()))
    return torch.from_numpy(random.uniform(-0.5, 0.5, tuple(shape))).float()


def filled(module):
    for name, parameter in module.named_parameters():
        parameter.data = numbers(name, parameter.shape) + (parameter.ndim == 1 and name.endswith("weight"))
    return module


def convolutional():
    first = [nn.Conv2d(3, 2, 3, padding=1, bias=False), nn.BatchNorm2d(2), nn.Tanh()]
    second = [nn.Conv2d(2, 4, 3, 2, 1, bias=False), nn.BatchNorm2d(4)]
    return filled(nn.Sequential(*first, *second, nn.Tanh(), nn.AdaptiveAvgPool2d(1), nn.Flatten()))


def transformer():
    return filled(VisionTransformer(**VIT, num_classes=0))


class First(Selection):
    uses_features = False

    def select(self, images, features, count):
        return torch.arange(count)


class Start(Plugin):
    """Gives new proxies, reserved rows and prompts their shared start."""

    def plan(self, task, plan):
        head, old = task.network.head, task.old_classes * task.network.head.rows_per_output
        if head.rows_per_output > 1:
            head.weight[old:] = numbers(f"proxies {task.index}", head.weight[old:].shape)
        if head.reserved and not task.index:
            head.weight[:] = numbers("head", head.weight.shape)
        if "prompts" in task.network.extensions and not task.index:
            filled(task.network.extensions["prompts"])
