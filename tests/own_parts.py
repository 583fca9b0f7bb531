"""Parts as a user writes them, against public names alone."""

from dataclasses import replace

import torch
import torch.nn.functional as F
from lightning.pytorch import Callback
from timm.models.vision_transformer import VisionTransformer
from torch import nn

from cil_lightning import Classifier, Head, Plugin, Selection


@torch.no_grad()
def attentive_transformer():
    """Every token reads the image's one patch, as a pretrained transformer's tokens read the image."""
    vit = VisionTransformer(8, 8, embed_dim=64, depth=1, num_heads=1, num_classes=0)
    attention = vit.blocks[0].attn
    # The first channel marks the patch, every query looks for that mark, and the values leave it out.
    vit.patch_embed.proj.bias[0] = 10
    attention.qkv.weight.copy_(torch.cat([torch.zeros(64, 64), torch.eye(64), torch.eye(64)]))
    attention.qkv.bias[0], attention.qkv.weight[128, 0] = 20, 0
    attention.proj.weight.copy_(10 * torch.eye(64))
    return vit


class Small(nn.Module):
    """Returns maps, and calls `view` as older code does."""

    def __init__(self, width=12):
        super().__init__()
        self.first = nn.Sequential(nn.Conv2d(3, 6, 3, padding=1), nn.BatchNorm2d(6), nn.ReLU(inplace=True))
        self.second = nn.Conv2d(6, width, 3, stride=2)

    def forward(self, images):
        maps = self.first(images)
        return self.second(maps.view(maps.size(0), -1).view_as(maps))


def hooked_small():
    backbone = Small()
    backbone.adapter = Residual(6)
    backbone.first.register_forward_hook(lambda layer, inputs, maps: backbone.adapter(maps))
    return backbone


class Distances(Head):
    has_bias = False

    def __init__(self, sharpness: float = 1.0):
        super().__init__()
        self.sharpness = nn.Parameter(torch.tensor(sharpness))

    def logits(self, features):
        return -self.sharpness * (features[:, None] - self.weight).square().sum(2)


class Spheres(Classifier):
    """One mean and one variance a class."""

    def __init__(self, floor: float = 0.01):
        super().__init__()
        self.floor, self.means, self.variances = floor, [], []

    def fit(self, task):
        statistics = task.statistics()
        self.means = [*self.means, *statistics.means.float()]
        self.variances = [*self.variances, *(one.diag().mean().float() for one in statistics.covariances())]

    def forward(self, features, network):
        variances = torch.stack(self.variances) + self.floor
        gaps = (features[:, None] - torch.stack(self.means)).square().mean(2)
        return -gaps / variances - variances.log()


class Brightest(Selection):
    uses_features = False

    def select(self, images, features, count):
        return images.pixels().flatten(1).float().mean(1).topk(count).indices


class Residual(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.mix = nn.Conv2d(channels, channels, 1)

    def forward(self, maps):
        return maps + 3 * self.mix(maps).tanh()


class Adapter(Plugin):
    """Adds an adapter to `Small` or to another backbone's layer: declared, or by a bare forward hook."""

    def __init__(self, declared: bool = True, layer: str = "first", channels: int = 6):
        super().__init__()
        self.declared, self.layer, self.channels = declared, layer, channels

    def begin_task(self, task):
        if task.index:
            return
        self.adapter = Residual(self.channels)
        if self.declared:
            task.network.attach("adapter", self.adapter, after=self.layer)
        else:
            task.network.layer(self.layer).register_forward_hook(lambda layer, inputs, maps: self.adapter(maps))

    def loss(self, step):
        if not step.task.index:
            return {}
        return {"kept": step.mean(1 - F.cosine_similarity(step.features, step.teacher_features))}


class AfterTask(Plugin):
    """Keeps the head's gradient over the task, and fits a line to the labels."""

    def begin_task(self, task):
        self.line = nn.Linear(task.network.width, 1, bias=False)
        nn.init.zeros_(self.line.weight)

    def end_task(self, task):
        network, images = task.network, task.new_images

        def cross_entropy(batch):
            return F.cross_entropy(network.head(network.features(batch.images)), batch.labels, reduction="none")

        def gap(batch):
            return (self.line(network.features(batch.images))[:, 0] - batch.labels).square()

        total = 0
        for batch in task.batches(images):
            total += task.gradients(cross_entropy, batch, [network.head.weight])[0] * task.sum(batch.weights.sum())
        self.register_buffer("gradient", total / len(images))
        task.fit(self.line, images, gap, replace(task.schedule, epochs=5, batch_size=64), augment=False)


class Calls(Callback):
    """Writes a line for each of some of Lightning's hooks."""

    def __init__(self, file):
        self.file = file

    def write(self, *words):
        with open(self.file, "a") as file:
            print(*words, file=file)

    def on_fit_start(self, trainer, module):
        self.write("fit")

    def on_train_epoch_end(self, trainer, module):
        self.write("epoch", trainer.current_epoch, trainer.global_step)
        module.log("own/steps", float(trainer.global_step))

    def on_before_optimizer_step(self, trainer, module, optimizer):
        self.write("update", all(one.grad is not None for one in optimizer.param_groups[0]["params"]))
