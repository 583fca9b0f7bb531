"""Networks small enough that a reference's weights after a whole run can be kept, with starts that both sides share."""

import zlib

import numpy as np
import torch
from timm.models.vision_transformer import VisionTransformer
from torch import nn

from benchmarks.text_model import text_model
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


def without_norm():
    return nn.Sequential(*(layer for layer in convolutional() if not isinstance(layer, nn.BatchNorm2d)))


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


def narrow_transformer():
    """E²-LoRA must prune its MLP's term. Without the norms' biases, the reference's null axes do not count."""
    vit = filled(VisionTransformer(**VIT, mlp_ratio=1, num_classes=0))
    for block in vit.blocks:
        block.norm1.bias.data.zero_(), block.norm2.bias.data.zero_()
    return vit


def start(task, shape, occurrence=0):
    return numbers(f"{task} {tuple(shape)} {occurrence}", shape)


class StartAnew(Plugin):
    """Gives its shared start to the head's new rows, and to whatever a plugin has drawn at random for this task."""

    def __init__(self):
        super().__init__()
        self.earlier = []

    def plan(self, task, plan):
        network, shapes = task.network, []
        network.head.weight[task.old_classes :, :8] = numbers(f"head {task.index}", (task.new_classes, 8))
        stock = {*network.backbones.parameters(), *network.head.parameters()}
        for one in task.trainable:
            if one not in stock and one.numel() > 1 and one.any() and not any(map(one.equal, self.earlier)):
                one.copy_(start(task.index, one.shape, shapes.count(one.shape)))
                shapes.append(one.shape)

    def end_task(self, task):
        self.earlier = [one.clone() for one in task.network.extensions.parameters()]


def clip(folder):
    """It has the proportions that OpenAI's code assumes."""
    tower = {"hidden_size": 64, "intermediate_size": 256, "num_hidden_layers": 2, "num_attention_heads": 1}
    model, tokenizer = text_model("clip", folder, tower=tower)
    for parameter in filled(model).parameters():
        parameter.data *= 0.4 if parameter.ndim > 1 else 1
    model.logit_scale.data.fill_(2.5)
    model.save_pretrained(folder)
    return model, tokenizer


class StartNames(Plugin):
    """Gives their shared start to LoRA's first factors, and to the new parts of a comparison with the names."""

    def __init__(self):
        super().__init__()
        self.started = []

    def plan(self, task, plan):
        for one in (one for one in task.trainable if one.ndim > 2 and one.any() and not task.index):
            one.copy_(numbers("down", one.shape[-3:]))
        for name, one in task.network.texts.named_parameters():
            if one.ndim and "norm" not in name and name not in self.started:
                one.copy_(numbers(name, one.shape))
                self.started.append(name)


DRAWS = 50


def noise(*shape, **_):
    """In place of normal draws: one row for all, since two programs order their rows differently."""
    return numbers("draws", shape) if shape[0] == DRAWS else numbers("noise", shape[-1:]).expand(shape)


def fill_linear(layer):
    for parameter in layer.parameters():
        parameter.data = numbers("linear", parameter.shape)


def fill_head(weight, task, old_rows, old_columns):
    fresh = numbers(f"head {task}", weight.shape)
    weight[old_rows:], weight[:, old_columns:] = fresh[old_rows:], fresh[:, old_columns:]


class StartHead(Plugin):
    def plan(self, task, plan):
        network, head = task.network, task.network.head
        if not (head.reserved and task.index):
            columns = 4 * (task.index if network.settings.method.name in ("der", "memo") else 1)
            fill_head(head.weight, task.index, task.old_classes * head.views * head.rows_per_output, columns)
        if "bottleneck" in network.extensions and not task.index:
            fill_linear(network.extensions["bottleneck"])
