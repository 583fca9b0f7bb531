"""The engine's arithmetic, trained the usual way: float32, DataLoader workers, per-image transforms."""

import copy
import os
from collections.abc import Callable, Iterator

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms as T

from cil_lightning.config.settings import Settings
from cil_lightning.learner.build import build_network


class Pictures(Dataset):
    def __init__(self, pixels: np.ndarray, labels: np.ndarray, views: list[Callable]) -> None:
        self.pixels, self.labels, self.views = pixels, labels, views

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: int) -> tuple:
        image = Image.fromarray(self.pixels[index])
        return int(self.labels[index]), *(view(image) for view in self.views)


def plain_steps(
    settings: Settings, pixels: np.ndarray, labels: np.ndarray, old: int, new: int, device: torch.device
) -> Iterator[None]:
    """Trains a later task without end, yielding after each step."""
    fcs, train = settings.method.name == "fcs", settings.train
    finish = [T.RandomHorizontalFlip(), T.ToTensor(), T.Normalize(settings.dataset.mean, settings.dataset.std)]
    views = [T.Compose([T.RandomCrop(32, padding=4), T.ColorJitter(brightness=63 / 255), *finish])]
    if fcs:
        strong = [T.RandomResizedCrop(32, (0.2, 1)), T.RandomGrayscale(0.2), T.ColorJitter(0.4, 0.4, 0.4, 0.4)]
        views.append(T.Compose([*strong, *finish]))
    workers = min(8, os.cpu_count() or 1)
    loader = DataLoader(Pictures(pixels, labels, views), train.batch_size, True, num_workers=workers, drop_last=True)

    stock = build_network(settings)
    backbone, width = stock.backbones[0], stock.width
    head = nn.Linear(width, 4 * (old + new) + new * (new - 1) // 2 if fcs else old + new)
    model = nn.ModuleDict({"backbone": backbone, "head": head, "transport": nn.Linear(width, width)})
    model.to(device, memory_format=torch.contiguous_format)
    teacher = copy.deepcopy(model).eval().requires_grad_(False)
    prototypes = torch.rand(old, width, device=device)
    if train.optimizer == "sgd":
        optimizer = torch.optim.SGD(model.parameters(), train.lr, train.momentum, weight_decay=train.weight_decay)
    else:
        optimizer = torch.optim.Adam(model.parameters(), train.lr, weight_decay=train.weight_decay)
    while True:
        for batch in loader:
            batch = [tensor.to(device) for tensor in batch]
            loss = fcs_loss(model, teacher, prototypes, new, *batch) if fcs else icarl_loss(model, teacher, old, *batch)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            loss.item()  # as a loop does that shows its loss
            yield


def icarl_loss(model: nn.ModuleDict, teacher: nn.ModuleDict, old: int, labels: Tensor, images: Tensor) -> Tensor:
    logits = model.head(model.backbone(images))
    targets = (teacher.head(teacher.backbone(images))[:, :old] / 2).softmax(1)
    return F.cross_entropy(logits, labels) + F.cross_entropy(logits[:, :old] / 2, targets)


def fcs_loss(
    model: nn.ModuleDict,
    teacher: nn.ModuleDict,
    prototypes: Tensor,
    new: int,
    labels: Tensor,
    images: Tensor,
    views: Tensor,
) -> Tensor:
    old, size, device = len(prototypes), len(labels), labels.device

    def turned(batch: Tensor) -> Tensor:
        return torch.stack([batch.rot90(k, (2, 3)) for k in range(4)], 1).flatten(0, 1)

    turned_labels = torch.stack([4 * labels + k for k in range(4)], 1).flatten()
    rows, row_labels = [turned(images)], [turned_labels]
    for _ in range(4):
        partner = torch.randperm(size, device=device)
        a, b = torch.maximum(labels, labels[partner]) - old, torch.minimum(labels, labels[partner]) - old
        share = torch.from_numpy(np.random.beta(20, 20, (size, 1, 1, 1))).float().to(device)
        share = torch.where((share - 0.5).abs() > 0.1, 0.5, share)
        rows.append(share * images + (1 - share) * images[partner])
        # Same-class pairs are ignored rather than dropped, so that cuDNN sees one shape here too.
        row_labels.append(torch.where(a > b, 4 * (old + new) + a * (a - 1) // 2 + b, -100))
    inputs, targets = torch.cat(rows), torch.cat(row_labels)
    features, earlier, kept = model.backbone(inputs), teacher.backbone(inputs), targets >= 0

    drawn = torch.randint(old, (size,), device=device)
    noisy = prototypes[drawn] + 0.1 * torch.randn_like(prototypes[drawn])
    with torch.no_grad():
        keys = F.normalize(torch.cat([model.backbone(turned(views)), noisy]), dim=1)
    similarity = F.normalize(features[: 4 * size], dim=1) @ keys.T / 0.07
    same = turned_labels[:, None] == torch.cat([turned_labels, 4 * drawn])
    positives = same + torch.eye(*same.shape, device=device)
    pairs = F.softplus(similarity.masked_fill(same, -torch.inf).logsumexp(1, keepdim=True) - similarity)
    return (
        F.cross_entropy(model.head(features) / 0.1, targets)
        + 10 * (features - earlier)[kept].norm()
        + 10 * F.cross_entropy(model.head(model.transport(noisy).detach())[:, : 4 * (old + new)] / 0.1, 4 * drawn)
        + (model.transport(earlier) - features)[kept].norm(dim=1).mean()
        + 0.1 * ((positives * pairs).sum(1) / positives.sum(1)).mean()
    )
